"""What the previews say of access, beside what the real schedulers do."""

import pytest

from queueadmin.core.bulk.access import GrantAccess, RevokeAccess
from queueadmin.core.bulk.person import RemovePerson
from queueadmin.core.parts.placement import Submission
from queueadmin.core.snapshot import Node
from tests.core.bulk.configs import ADMINISTER, CLOSED, NAMING_ANN, SUBMIT, with_rules, yarn, yunikorn
from tests.real.yarn_judge import Judge
from tests.real.yunikorn_judge import ask

pytestmark = pytest.mark.real
NODES = [Node("node1", {"memory": 100 << 30, "vcore": 32000})]
REMOVE, ANN = RemovePerson(user="ann"), {"users": ("ann",)}


def test_yarn():
    with Judge("3.4.2") as judge:

        def admitted(document, queue, *people):
            assert judge.start(document.data, NODES).error is None
            jobs = (Submission(user, tuple(groups or ["staff"]), queue) for user, *groups in map(str.split, people))
            return [judge.submit(job).error is None for job in jobs]

        removed = REMOVE(yarn(NAMING_ANN))
        assert admitted(removed, "root.etl.nightly", "ann", "bob", "eve", "ann etl-team") == [False, True, False, True]
        assert admitted(removed, "root.ml", "ann", "eve") == [True, False]
        # Why root keeps a space, and why “ann,*” stays.
        assert admitted(yarn(CLOSED | {f"root.{ADMINISTER}": ""}).document, "root.ml", "eve") == [True]
        assert admitted(yarn(CLOSED | {f"root.ml.{SUBMIT}": "*"}).document, "root.ml", "eve") == [True]

        grant = GrantAccess(queues=("root", "ml"), **ANN)
        assert admitted(grant(yarn({f"root.{ADMINISTER}": " "})), "root.ml", "ann", "eve") == [True, True]
        assert admitted(grant(yarn(CLOSED)), "root.ml", "ann", "eve") == [True, False]
        nested = yarn(CLOSED | {f"root.etl.{ADMINISTER}": "ann", f"root.etl.hourly.{SUBMIT}": "ann"})
        assert admitted(RevokeAccess(queue="hourly", **ANN)(nested), "root.etl.hourly", "ann") == [True]
        assert admitted(RevokeAccess(queue="etl*", **ANN)(nested), "root.etl.hourly", "ann") == [False]


def landings(document, queue, *people):
    jobs = [Submission(user, tuple(groups or ["staff"]), queue) for user, *groups in map(str.split, people)]
    loaded, *placed = ask("1.8.0", [[document.data, *jobs]])[0]
    assert not loaded.get("error")
    return [each.get("queue") or None for each in placed]


def test_yunikorn():
    before, people = yunikorn(), ("ann", "bob", "eve", "eve devs")
    assert landings(before.document, "root.team", *people) == ["root.open", "root.team", None, "root.team"]
    assert landings(REMOVE(before), "root.team", *people) == [None, "root.team", None, "root.team"]
    assert landings(REMOVE(before), "root.odd", "eve") == [None]
    assert landings(GrantAccess(queue="closed", groups=("ops",))(before), "root.closed", "eve ops", "eve") == [
        "root.closed",
        None,
    ]


def test_why_yunikorn_keeps_some_rules():
    def rule(*users):
        return {"name": "provided", "create": True, "filter": {"type": "allow", "users": users}}

    assert landings(REMOVE(with_rules(rule("ann", "svc$"))), "root.a", "my-svc") == [None]
    assert landings(with_rules(rule("svc$")).document, "root.a", "my-svc") == ["root.a"]
    assert landings(with_rules(rule()).document, "root.a", "eve") == ["root.a"]
