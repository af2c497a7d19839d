"""A request names no ceiling, so no rule about ceilings may stop one that could keep it."""

import pytest

from queueadmin.core.comparison import CheckedConfig, ConfigComparison
from queueadmin.core.document import BadEdit, QueueId
from queueadmin.core.house_rules.judge import judge_change
from queueadmin.core.parts.acls import Principals
from queueadmin.core.requests.capacity import Wanted, more_capacity, new_queue
from queueadmin.core.requests.ceilings import with_allowed_ceilings
from queueadmin.core.units import GB
from queueadmin.core.workloads.advice.resharing import share_of
from queueadmin.requests.progress import Stage
from tests.changes.house_rules.steps import set_rules
from tests.core.house_rules.judging import NODES, NOW, blocked, rule_set, yarn, yunikorn
from tests.requests.steps import asked

TEN_GB = Wanted("memory", 10 * GB)
PERCENT = {"effective": "ceiling-percent", "max": 80}


def on_yarn(most=70):
    return yarn({"root.bi.maximum-capacity": most}, NODES)


def on_yunikorn(most=70):
    sizes = f"guaranteed: {{memory: 40Gi, vcore: 40}}, max: {{memory: {most}Gi, vcore: 70}}"
    return yunikorn(f"{{name: bi, resources: {{{sizes}}}}}", NODES)


def place(config, path):
    return QueueId(next(each.partition for each in config.document.queues if each.path), path)


def lowered(live, proposals, queue, rule):
    after = CheckedConfig(live.scheduler, next(proposals).document, live.environment)
    breaches = judge_change(rule_set(**rule), ConfigComparison(live, after), NOW, None, None).blocking
    assert breaches
    document = with_allowed_ceilings(live, after, queue, breaches)
    return document and CheckedConfig(live.scheduler, document, live.environment)


@pytest.mark.parametrize(
    ("config", "rule", "ceiling"),
    [
        (on_yarn, PERCENT, 80),
        (on_yarn, {"setting": "maximum-capacity", "max": 60}, 60),
        (on_yarn, {"effective": "ceiling-memory", "max": "50.5 GB"}, 50),
        (on_yunikorn, PERCENT, 80),
        (on_yunikorn, {"setting": "resources.max.memory", "max": "30 GB"}, 30),
        (on_yunikorn, {"effective": "ceiling-cores", "max": 30}, 100),
    ],
)
def test_a_new_queue_gets_the_highest_ceiling_that_the_rule_allows(config, rule, ceiling):
    live = config()
    queue, who = place(live, "root.lab"), Principals(users=frozenset(["ann"]))
    after = lowered(live, new_queue(live, place(live, "root"), "lab", who, TEN_GB), queue, rule)
    assert blocked(live, after, **rule) == []
    assert share_of(after, queue, "").ceiling["memory"] / GB == pytest.approx(ceiling, abs=0.01)


@pytest.mark.parametrize("config", [on_yarn, on_yunikorn])
@pytest.mark.parametrize(("most", "ceiling"), [(75, 80), (85, 85)])
def test_a_ceiling_rises_only_as_far_as_the_rule_allows_and_never_falls(config, most, ceiling):
    live = config(most)
    queue = place(live, "root.bi")
    after = lowered(live, more_capacity(live, queue, TEN_GB), queue, PERCENT)
    share = share_of(after, queue, "")
    assert blocked(live, after, **PERCENT) == []
    assert [share.guaranteed["memory"] / GB, share.ceiling["memory"] / GB] == pytest.approx([50, ceiling], abs=0.1)


@pytest.mark.parametrize("config", [on_yarn, on_yunikorn])
def test_a_ceiling_is_not_put_below_the_guarantee(config):
    live = config(45)
    queue = place(live, "root.bi")
    rule = {"effective": "ceiling-memory", "max": "45 GB"}
    assert lowered(live, more_capacity(live, queue, TEN_GB), queue, rule) is None


def test_the_starter_rule_does_not_stop_a_new_queue(prod):
    set_rules(prod, {"name": "Leave room for others", **PERCENT})
    assert asked(prod, kind="queue", queue="root", name="lab", users=["ann"]).stage == Stage.IN_REVIEW


def test_more_than_the_others_can_spare_is_told_from_more_than_the_cluster_has():
    live = on_yarn()
    for amount, said in ((90, "cannot spare 90 GB"), (101, "has only 100 GB")):
        with pytest.raises(BadEdit, match=said):
            next(more_capacity(live, place(live, "root.bi"), Wanted("memory", amount * GB)))
