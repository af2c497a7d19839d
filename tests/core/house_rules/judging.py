"""Configs and rules, written briefly."""

from datetime import UTC, datetime

from queueadmin.core.comparison import CheckedConfig, ConfigComparison
from queueadmin.core.house_rules.judge import judge_change, judge_config
from queueadmin.core.house_rules.rule import RuleSet
from queueadmin.core.house_rules.validate import read_exception, read_rule
from queueadmin.core.parts.values import ValuesInForce
from queueadmin.core.snapshot import Environment, Node
from queueadmin.core.units import GB
from queueadmin.schedulers import scheduler_for
from tests.real.yarn import scheduler_xml

NOW = datetime(2026, 3, 1, tzinfo=UTC)
NODES = (Node("one", {"memory": 100 * GB, "vcore": 100_000}),)
SCHEDULERS = [ValuesInForce.of(scheduler_for(kind, "")) for kind in ("yarn", "yunikorn")]
TREE = {
    "root.queues": "bi,etl",
    "root.bi.capacity": 40,
    "root.etl.capacity": 60,
    "root.etl.queues": "day,night",
    "root.etl.day.capacity": 50,
    "root.etl.night.capacity": 50,
}


def yarn(settings=(), nodes=None, version="3.4.2", site=None):
    scheduler = scheduler_for("yarn", version)
    written = {key: value for key, value in (TREE | dict(settings)).items() if value is not None}
    return CheckedConfig(scheduler, scheduler.read(scheduler_xml(written)), Environment(nodes, site))


def yunikorn(queues, nodes=None, root=""):
    scheduler = scheduler_for("yunikorn", "")
    text = f"partitions:\n- name: default\n  queues:\n  - {{name: root, {root} queues: [{queues}]}}\n"
    return CheckedConfig(scheduler, scheduler.read(text.encode()), Environment(nodes))


def rule_set(exceptions=(), **fields):
    rules = (read_rule({"name": "R", **fields}, SCHEDULERS),)
    granted = (read_exception({"rule": "R", "reason": "Agreed", **each}, rules) for each in exceptions)
    return RuleSet(rules=rules, exceptions=tuple(granted))


def broken(config, owned=None, **fields):
    """What is said of each queue that breaks the rule."""
    judged = judge_config(rule_set(**fields), config, NOW, owned)
    return {each.queue.path: each.fact.removeprefix(f"{each.queue} ") for each in judged.breaches}


def blocked(old, new, owned=None, proposal=None, **fields):
    judged = judge_change(rule_set(**fields), ConfigComparison(old, new), NOW, owned, proposal)
    return [each.queue and each.queue.path for each in judged.blocking]
