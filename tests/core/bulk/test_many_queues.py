import pytest

from queueadmin.core.bulk.access import GrantAccess, RevokeAccess
from queueadmin.core.bulk.patterns import select
from queueadmin.core.bulk.settings import SetMany
from queueadmin.core.document import BadEdit, QueueId
from queueadmin.core.house_rules.rule import Rights
from queueadmin.schedulers.yarn.document import YarnDocument
from tests.core.bulk.configs import ADMINISTER, CLOSED, SUBMIT, said, value, written, yarn, yunikorn

ANN = {"users": ("ann",)}


def paths(config, *names):
    return [queue.path.removeprefix("root.") for queue in select(config.document, QueueId("", ""), names)]


@pytest.mark.parametrize(
    ("names", "found"),
    [
        (["root.etl.*"], ["etl.nightly", "etl.hourly"]),
        (["root.+"], ["analytics", "etl", "ml", "legacy"]),
        (["*LY"], ["etl.nightly", "etl.hourly"]),
        (["etl*"], ["etl", "etl.nightly", "etl.hourly"]),
        (["l+"], ["legacy"]),
        (["ml", "root.ml", " root.analytics ", ""], ["analytics", "ml"]),
    ],
)
def test_names_and_patterns(names, found):
    assert paths(yarn(), *names) == found


@pytest.mark.parametrize("names", [["root.ml", "root.x*"], ["root.[a-z]*"], ["nope"], [], ["*" * 301], ["\ud800*"]])
def test_a_name_or_pattern_that_finds_nothing_is_an_error(names):
    with pytest.raises(BadEdit):
        paths(yarn(), *names)


def test_a_queue_with_a_wildcard_in_its_name_is_found_by_that_name():
    config = yarn({"root.etl.queues": "c++,cpp,a*,ab"})
    assert paths(config, "c++", "root.etl.a*") == ["etl.c++", "etl.a*"]


def test_a_setting_leaves_out_where_it_does_not_apply_or_is_already_so():
    config = yarn({"root.ml.user-limit-factor": "2.0"})
    outcome = SetMany(queue="root.+", key="user-limit-factor", value="2").outcome(config)
    assert written(outcome) == {("root.analytics", "user-limit-factor"): "2", ("root.legacy", "user-limit-factor"): "2"}
    assert value(outcome, "root.ml", "user-limit-factor") == "2.0"
    assert "already" in said(outcome.left_out, "root.ml")
    assert "only to leaf" in said(outcome.left_out, "root.etl")
    cleared = SetMany(queue="*", key="user-limit-factor", value=None).outcome(config)
    assert written(cleared) == {("root.ml", "user-limit-factor"): None}
    with pytest.raises(BadEdit, match="general settings"):
        SetMany(queue="*", key="queue-mappings", value="u:a:b").outcome(config)


def test_a_part_of_the_parent_counts_the_parents_new_value():
    top = "partitions: [{name: default, queues: [{name: root, queues: [%s]}]}]"
    config = yunikorn(top % "{name: a, resources: {max: {vcore: 8}}, queues: [{name: b, queues: [{name: c}]}]}")
    outcome = SetMany(queue="root.a.*", key="resources.max.vcore", value="50%").outcome(config)
    assert list(written(outcome).values()) == ["4", "2"]


@pytest.mark.parametrize(
    "edit",
    [SetMany(queue="*", key="maximum-capacity", value="90 %"), GrantAccess(queue="*", **ANN)],
)
def test_the_number_of_parses_does_not_grow_with_the_queues(edit, monkeypatch):
    config, parses, parse = yarn({"root.etl.queues": ",".join(f"q{n}" for n in range(50))}), [], YarnDocument.__init__
    monkeypatch.setattr(YarnDocument, "__init__", lambda self, data: parses.append(parse(self, data)))
    assert edit.outcome(config).queues > 50
    assert len(parses) == 1


def test_a_grant_never_closes_an_open_queue_and_says_where_everyone_may_submit():
    config = yarn({f"root.ml.{SUBMIT}": "*", f"root.etl.{SUBMIT}": " ops", f"root.legacy.{SUBMIT}": "ann"})
    outcome = GrantAccess(queues=("root", "root.+"), **ANN).outcome(config)
    assert written(outcome) == {("root.analytics", SUBMIT): "ann", ("root.etl", SUBMIT): "ann ops"}
    assert "by default" in said(outcome.left_out, "root")
    assert "allows everyone" in said(outcome.left_out, "root.ml")
    assert "already" in said(outcome.left_out, "root.legacy")
    assert f"Everyone may submit anyway, through {SUBMIT} of root" in said(outcome.access, "root.analytics")


@pytest.mark.parametrize(
    "who", [{"users": ("*",)}, {"groups": ("a.b",)}, {"users": ("a b",)}, {"users": ("${x}",)}, {}]
)
def test_a_name_that_would_not_grant_what_it_says_is_refused(who):
    with pytest.raises(BadEdit):
        GrantAccess(queue="closed", **who).outcome(yunikorn())


def test_a_grant_keeps_the_rest_of_the_acl():
    outcome = GrantAccess(queues=("team", "closed"), groups=("ops",)).outcome(yunikorn())
    assert written(outcome) == {("root.team", "submitacl"): "ann,bob devs,ops", ("root.closed", "submitacl"): " ops"}
    assert b"# Reviewed each year." in outcome.document.data


def test_revoking_says_where_access_remains():
    acls = {"root.etl": "ann ops", "root.etl.nightly": "ann", "root.ml": "*"}
    config = yarn(CLOSED | {f"{queue}.{SUBMIT}": text for queue, text in acls.items()})
    outcome = RevokeAccess(queues=("nightly", "ml", "analytics"), **ANN).outcome(config)
    assert written(outcome) == {("root.etl.nightly", SUBMIT): " "}
    assert f"user ann may still submit, through {SUBMIT} of root.etl" in said(outcome.access, "root.etl.nightly")
    assert "in the group ops" in said(outcome.access, "root.etl.nightly")
    assert "because everyone may" in said(outcome.access, "root.ml")
    assert not said(outcome.access, "root.analytics")
    assert "Below the chosen" in said(RevokeAccess(queue="etl", **ANN).outcome(config).access, "root.etl.nightly")


def test_revoking_one_right_names_the_other():
    config = yarn(CLOSED | {f"root.ml.{SUBMIT}": "ann", f"root.ml.{ADMINISTER}": "ann"})
    outcome = RevokeAccess(queue="ml", right=Rights.SUBMIT, **ANN).outcome(config)
    assert written(outcome) == {("root.ml", SUBMIT): " "}
    assert f"its own {ADMINISTER}" in said(outcome.access, "root.ml")
