import json
import random

import pytest

from queueadmin.core.bulk.person import RemovePerson
from queueadmin.core.document import BadEdit
from queueadmin.core.parts.access_editing import AccessEditing
from queueadmin.core.parts.acls import Principals
from tests.core.bulk.configs import (
    ADMINISTER,
    NAMING_ANN,
    PRIORITY,
    SUBMIT,
    said,
    value,
    with_rules,
    written,
    yarn,
    yunikorn,
)

REMOVE = RemovePerson(user="ann")


def test_yarn():
    outcome = REMOVE.outcome(yarn(NAMING_ANN))
    assert written(outcome) == {
        ("root", ADMINISTER): " ",
        ("root.etl", SUBMIT): "bob,anna etl-team",
        ("root.analytics", SUBMIT): "bob",
        ("root.etl.hourly", PRIORITY): "[user=bob max_priority=1 default_priority=0]",
        ("root.legacy", "acl_submit_reservations"): " ",
        ("root.etl", "user-settings.ann.weight"): None,
        ("", "user.ann.max-parallel-apps"): None,
        ("root", f"*.auto-queue-creation-v2.leaf-template.{SUBMIT}"): " ",
        ("", "queue-mappings"): ("u:anna:root.etl.nightly",),
    }
    assert {queue for remark in outcome.left_out for queue in remark.queues} == {"root.ml", "root.analytics"}
    assert "etl-team" in said(outcome.access)


@pytest.mark.parametrize(
    ("key", "text"),
    [
        (f"root.ml.{PRIORITY}", "[user=ann group=ops max_priority=1] [user=bob max_priority=1]"),
        (f"root.ml.{PRIORITY}", "[user=ann,* max_priority=1]"),
        (f"root.ml.{SUBMIT}", "bob ann"),
        (f"root.ml.{SUBMIT}", "Ann"),
        (f"root.ml.{SUBMIT}", "ann,${others}"),
        ("user.ann.max-parallel-apps", "0"),
        ("mapping-rule-json", json.dumps({"rules": [{"type": "user", "matches": "ann", "policy": "reject"}]})),
        ("mapping-rule-json-file", "/etc/rules.json"),
        ("root.etl.queues", "ann,bob"),
    ],
)
def test_what_yarn_cannot_lose_safely_stays_and_is_listed(key, text):
    outcome = REMOVE.outcome(yarn({key: text}))
    assert (outcome.changed, len(outcome.left_out)) == ([], 1)


def test_a_json_mapping_rule_goes():
    rules = [{"type": "user", "matches": name, "policy": "user"} for name in ("ann", "*")]
    outcome = REMOVE.outcome(yarn({"mapping-rule-json": json.dumps({"rules": rules})}))
    assert list(map(json.loads, value(outcome, "", "mapping-rule-json"))) == rules[1:]


def test_yunikorn():
    outcome = REMOVE.outcome(yunikorn())
    assert written(outcome) == {
        ("", "placementrules"): (
            "{name: fixed, value: root.team, filter: {type: allow, users: [bob]}}",
            "{name: provided, filter: {type: deny, users: [ann]}}",
        ),
        ("root", "adminacl"): None,
        ("root.team", "submitacl"): "bob devs",
        ("root.team", "limits"): ("{users: [bob], maxapplications: 3}",),
    }
    assert "denies" in said(outcome.left_out)
    assert said(outcome.left_out, "root.odd")
    assert "Everyone" in said(outcome.access, "root.open")
    assert b"# For the team." in outcome.document.data


@pytest.mark.parametrize("users", [["ann"], ["ann", "svc$"], ["^a.*"]])
def test_a_rule_stays_if_others_could_gain_without_the_name(users):
    outcome = REMOVE.outcome(with_rules({"name": "user", "filter": {"users": users}}))
    assert (outcome.changed, len(outcome.left_out)) == ([], 1)


def test_a_filter_keeps_its_groups_and_a_parent_rule_counts():
    grouped = {"name": "user", "filter": {"users": ["ann"], "groups": ["ops"]}}
    nested = {"name": "user", "parent": {"name": "fixed", "value": "a", "filter": {"users": ["ann"]}}}
    assert value(REMOVE.outcome(with_rules(nested, grouped)), "", "placementrules") == (
        "{name: user, filter: {groups: [ops]}}",
    )


@pytest.mark.parametrize("user", ["", "*", "%user", "ann bob", "a,b", "a" * 151])
def test_only_one_plain_name_is_taken(user):
    with pytest.raises(BadEdit):
        RemovePerson(user=user).outcome(yarn())


@pytest.mark.parametrize("config", [yarn, yunikorn])
def test_no_text_of_an_acl_allows_more_without_a_name(config):
    editing, ann, chance = AccessEditing.of(config().scheduler), Principals(frozenset({"ann"})), random.Random(1)
    edited = 0
    for _ in range(1000):
        text = "".join(chance.choices(["ann", "ann,", "bob", ",", " ", "*", "\n"], k=chance.randint(1, 6)))
        try:
            new = editing.without_names(text, ann)
        except BadEdit:
            continue
        edited += new != text
        assert new != ""
        assert editing.parse(new or "") == editing.parse(text).without(ann), text
    assert edited > 100
