"""A rule judges the value in force: written, inherited or default."""

import pytest

from queueadmin.core.house_rules.judge import judge_config
from queueadmin.core.parts.values import Unit, ValuesInForce
from tests.core.house_rules.judging import NODES, NOW, broken, rule_set, yarn, yunikorn

ABSOLUTE = {
    "root.bi.capacity": "[memory=40960,vcores=40]",
    "root.bi.maximum-capacity": "[memory=92160,vcores=90]",
    "root.etl.capacity": "[memory=51200,vcores=50]",
    "root.etl.maximum-capacity": "[memory=61440,vcores=60]",
    "root.etl.day.capacity": "[memory=10240,vcores=10]",
    "root.etl.day.maximum-capacity": "[memory=30720,vcores=30]",
    "root.etl.night.capacity": "[memory=10240,vcores=10]",
}
TEAMS = """{name: bi, maxapplications: 50, properties: {preemption.delay: 2m}},
  {name: ETL, resources: {max: {memory: 60Gi, vcore: 20}, guaranteed: {memory: 30Gi}}, maxapplications: 10,
   properties: {application.sort.policy: fair},
   queues: [{name: day, maxapplications: 5, resources: {max: {vcore: 500m}}}, {name: night, maxapplications: 10}]}"""


@pytest.mark.parametrize("legacy", ["true", "false"])
def test_an_absent_maximum_and_minus_one_are_100(legacy):
    written = {"root.etl.maximum-capacity": 80, "root.etl.day.maximum-capacity": 80.5, "root.bi.maximum-capacity": -1}
    assert broken(yarn(written | {"legacy-queue-mode.enabled": legacy}), setting="maximum-capacity", max=80) == {
        "root.bi": "has maximum-capacity 100% (written as -1)",
        "root.etl.day": "has maximum-capacity 80.5%",
        "root.etl.night": "has maximum-capacity 100% (the default)",
    }


@pytest.mark.parametrize(
    ("scope", "expected"),
    [
        ({"under": "root.etl"}, "root.etl.day root.etl.night"),
        ({"under": "root.etl", "itself": True}, "root.etl root.etl.day root.etl.night"),
        ({"leaves_only": True}, "root.bi root.etl.day root.etl.night"),
    ],
)
def test_a_rule_covers_the_queues_below(scope, expected):
    assert list(broken(yarn(), setting="maximum-capacity", max=80, **scope)) == expected.split()


def test_an_amount_counts_as_its_part_of_the_parent():
    assert broken(yarn(ABSOLUTE, NODES), setting="maximum-capacity", max=55) == {
        "root.bi": "has maximum-capacity 90% (written as [memory=92160,vcores=90])",
        "root.etl": "has maximum-capacity 60% (written as [memory=61440,vcores=60])",
        "root.etl.night": "has maximum-capacity 100% (the default)",
    }


def test_without_nodes_only_the_part_of_the_whole_cluster_is_unknown():
    judged = judge_config(rule_set(setting="maximum-capacity", max=55), yarn(ABSOLUTE), NOW)
    certain = {each.queue.path: each.certain for each in judged.breaches}
    assert certain == {"root.bi": False, "root.etl": False, "root.etl.night": True}


def test_a_weight_counts_as_its_part_of_the_parent():
    config = yarn({"root.bi.capacity": "1w", "root.etl.capacity": "3w"})
    assert broken(config, setting="capacity", max=70) == {"root.etl": "has capacity 75% (written as 3w)"}


def test_a_label_is_judged_when_the_rule_names_it():
    gpu = {"root.accessible-node-labels.gpu.capacity": 100, "root.bi.accessible-node-labels.gpu.capacity": 100}
    config = yarn(gpu | {f"root.{name}.maximum-capacity": 80 for name in ("bi", "etl", "etl.day", "etl.night")})
    expected = {"root.bi": "has maximum-capacity 100% on gpu nodes (the default)"}
    assert broken(config, setting="maximum-capacity", max=80) == {}
    assert broken(config, setting="maximum-capacity", label="gpu", max=80) == expected
    assert broken(config, setting="maximum-capacity", label="*", max=80) == expected
    assert list(broken(config, setting="accessible-node-labels.gpu.maximum-capacity", max=80)) == ["root.bi"]


@pytest.mark.parametrize(
    ("written", "rule", "expected"),
    [
        (
            {"user-limit-factor": 3, "root.bi.user-limit-factor": -1, "root.etl.day.user-limit-factor": 2},
            {"setting": "user-limit-factor", "max": 2},
            {"root.bi": "unlimited", "root.etl.night": "3 (from the general setting)"},
        ),
        (
            {"root.etl.maximum-application-lifetime": 7200, "root.etl.day.maximum-application-lifetime": 60},
            {"setting": "maximum-application-lifetime", "max": 3600, "leaves_only": True},
            {"root.bi": "unlimited (the default)", "root.etl.night": "7,200 seconds (inherited from root.etl)"},
        ),
        (
            {"root.etl.disable_preemption": "TRUE", "root.etl.day.disable_preemption": "false"},
            {"setting": "disable_preemption", "allowed": [False]},
            {"root.etl": "“true”", "root.etl.night": "“true” (inherited from root.etl)"},
        ),
        (
            {"root.bi.maximum-am-resource-percent": 0.3, "root.etl.day.maximum-am-resource-percent": 0.31},
            {"setting": "maximum-am-resource-percent", "max": 0.3},
            {"root.etl.day": "0.31"},
        ),
        ({}, {"setting": "maximum-applications", "max": 3500}, {"root.bi": "4,000 (the default)"}),
        (
            {"root.etl.maximum-allocation-mb": 4096},
            {"setting": "maximum-allocation-mb", "max": "4 GB"},
            {"root.bi": "8,192 MB (the default)"},
        ),
        (
            {"root.etl.auto-queue-creation-v2.enabled": "true"},
            {"setting": "auto-queue-creation-v2.leaf-template.maximum-capacity", "max": 50},
            {"root.etl": "100% (the default)"},
        ),
        (
            {
                "root.etl.auto-queue-creation-v2.enabled": "true",
                "root.etl.auto-queue-creation-v2.template.maximum-capacity": 50,
                "root.etl.auto-queue-creation-v2.leaf-template.maximum-capacity": 90,
            },
            {"setting": "auto-queue-creation-v2.template.maximum-capacity", "max": 50},
            {"root.etl": "90% (from auto-queue-creation-v2.leaf-template.maximum-capacity)"},
        ),
    ],
)
def test_yarn_settings(written, rule, expected):
    assert broken(yarn(written), **rule) == {path: f"has {rule['setting']} {fact}" for path, fact in expected.items()}


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ({"effective": "guaranteed-percent", "min": 35}, ["root.etl.day", "root.etl.night"]),
        ({"effective": "guaranteed-memory", "max": "50 GB"}, ["root.etl"]),
        ({"effective": "ceiling-percent", "max": 70}, ["root.bi"]),
        ({"effective": "ceiling-cores", "min": 71}, ["root.etl", "root.etl.day", "root.etl.night"]),
        ({"effective": "user-limit-memory", "max": "35 GB"}, ["root.bi"]),
    ],
)
def test_effective_values_on_yarn(rule, expected):
    assert list(broken(yarn({"root.etl.maximum-capacity": 70}, NODES), **rule)) == expected


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ({"setting": "resources.max.memory", "max": "60Gi"}, "bi"),
        ({"setting": "resources.max.memory", "max": "60G"}, "bi etl etl.day etl.night"),
        ({"setting": "resources.max.vcore", "min": 1}, "etl.day"),
        ({"setting": "resources.guaranteed.memory", "min": "1 GB"}, "bi etl.day etl.night"),
        ({"setting": "maxapplications", "max": 5, "under": "root.ETL"}, "etl.night"),
        ({"setting": "properties.application.sort.policy", "allowed": ["fifo"]}, "etl.day etl.night"),
        ({"setting": "properties.preemption.delay", "max": "1m"}, "bi"),
        ({"setting": "childtemplate.maxapplications", "max": 9, "under": "root.etl"}, "etl"),
        ({"effective": "ceiling-percent", "max": 60}, "bi"),
        ({"effective": "guaranteed-percent", "max": 29}, "etl"),
    ],
)
def test_yunikorn_values(rule, expected):
    assert list(broken(yunikorn(TEAMS, NODES), **rule)) == [f"root.{name}" for name in expected.split()]


def test_a_max_of_only_zeros_is_no_limit():
    config = yunikorn("{name: a, resources: {max: {memory: 0}}}")
    assert broken(config, setting="resources.max.memory", max="1Ti") == {
        "root.a": "has resources.max.memory unlimited (the default)"
    }


@pytest.mark.parametrize("config", [yarn(), yarn(ABSOLUTE, NODES), yarn(version="3.1.1"), yunikorn(TEAMS, NODES)])
def test_every_offered_value_can_be_read(config):
    part = ValuesInForce.of(config.scheduler)
    queues = [queue for queue in config.document.queues if queue.path]
    for measure in (*part.settings(), *part.effective):
        for _, found in part.values(config.document, config.environment, queues, measure, ""):
            assert found.value is None or isinstance(found.value, str) == (measure.unit is Unit.WORD), measure


def test_a_rule_that_this_version_cannot_answer_is_named():
    rules = rule_set(setting="ordering-policy", allowed=["fifo-for-pending-apps"])
    assert "3.1.1" in judge_config(rules, yarn(version="3.1.1"), NOW).not_judged["R"]


def test_an_open_acl_is_inherited_and_open_by_default():
    closed = {"root.acl_submit_applications": " ", "root.acl_administer_queue": " "}
    assert len(broken(yarn(), kind="no-open-acl")) == 4
    assert broken(yarn(closed), kind="no-open-acl") == {}
    opened = yarn(closed | {"root.etl.acl_submit_applications": "*", "root.etl.day.acl_submit_applications": "ann"})
    assert broken(opened, kind="no-open-acl", under="root.etl") == dict.fromkeys(
        ("root.etl.day", "root.etl.night"), "lets everyone submit (inherited from root.etl)"
    )
    assert broken(opened, kind="no-open-acl", rights="administer") == {}
    template = {"root.bi.auto-queue-creation-v2.template.acl_submit_applications": "*"}
    assert list(broken(yarn(closed | template), kind="no-open-acl")) == ["root.bi"]


@pytest.mark.parametrize(
    ("parent", "written", "fields", "named"),
    [
        ("root", "root", {}, "root"),
        ("root.bi", "root.*", {}, "root"),
        ("root.bi", "root.*", {"under": "root.bi"}, "root"),
        ("root.bi", "root.bi", {"under": "root.bi"}, "root.bi"),
        ("root.etl", "root.etl", {"leaves_only": True}, "root.etl"),
    ],
)
def test_a_rule_covers_every_template_that_creates_queues_below_its_own(parent, written, fields, named):
    own = {"acl_submit_applications": "*", "maximum-capacity": 90}
    config = yarn(
        {"root.acl_submit_applications": " ", "root.acl_administer_queue": " "}
        | {f"{parent}.auto-queue-creation-v2.enabled": "true"}
        | {f"{written}.auto-queue-creation-v2.template.{key}": value for key, value in own.items()}
    )
    assert list(broken(config, kind="no-open-acl", **fields)) == [named]
    assert list(broken(config, setting="auto-queue-creation-v2.template.maximum-capacity", max=50, **fields)) == [
        parent
    ]


def test_yunikorns_admin_acl_opens_submission_too():
    config = yunikorn("{name: a, adminacl: '*'}, {name: b, submitacl: ann}")
    assert broken(config, kind="no-open-acl") == {"root.a": "lets everyone submit, and lets everyone administer"}


def test_an_effective_value_is_named_in_words():
    assert broken(yarn(), under="root.etl", effective="ceiling-percent", max=80) == dict.fromkeys(
        ["root.etl.day", "root.etl.night"], "has a ceiling of 100% of the cluster"
    )
    assert broken(yunikorn("{name: a}"), effective="ceiling-memory", max="5 GB") == {
        "root.a": "has an unlimited memory ceiling"
    }
