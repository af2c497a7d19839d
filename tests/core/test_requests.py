"""From an amount to an edit, judged by what the scheduler then gives each queue."""

from dataclasses import replace

import pytest

from queueadmin.core.comparison import CheckedConfig, ConfigComparison
from queueadmin.core.document import BadEdit, QueueId
from queueadmin.core.parts.acls import Principals
from queueadmin.core.requests.access import with_access
from queueadmin.core.requests.capacity import Wanted, more_capacity, new_queue
from queueadmin.core.requests.donors import History
from queueadmin.core.requests.effects import cautions
from queueadmin.core.requests.proposal import Needless
from queueadmin.core.snapshot import Environment, Node
from queueadmin.core.units import GB
from queueadmin.core.workloads.causes import Cause, CauseCode
from queueadmin.demo.seed import FILES
from queueadmin.schedulers import scheduler_for
from tests.real.yarn import scheduler_xml

NODES = tuple(Node(name=f"n{number}", capacity={"memory": 250 * GB, "vcore": 100_000}) for number in range(4))
PARTS = {"a": 500, "a.x": 300, "a.y": 100, "a.z": 100, "b": 400, "b.p": 300, "b.q": 100, "c": 100}
FORMS = {
    "percent": lambda path, gb: 100 * gb / PARTS.get(path[:-2], 1000),
    "weights": lambda path, gb: f"{gb // 100}w",
    "amounts": lambda path, gb: f"[memory={gb * 1024},vcores={gb * 4 // 10}]",
}
DOMINANT = {"resource-calculator": "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator"}


def checked(name, data):
    scheduler = scheduler_for(*name.split(":"))
    return CheckedConfig(scheduler, scheduler.read(data), Environment(nodes=NODES))


def config(form, more=DOMINANT):
    """The same guarantees on 1,000 GB, in each way of writing them."""
    if form != "yunikorn":
        settings = {"root.queues": "a,b,c", "root.a.queues": "x,y,z", "root.b.queues": "p,q"}
        settings |= {f"root.{path}.capacity": FORMS[form](path, gb) for path, gb in PARTS.items()}
        closed = {"root.acl_submit_applications": " ", "root.acl_administer_queue": " "}
        return checked("yarn:3.4.2", scheduler_xml(settings | closed | more))

    def queue(path):
        below = ", ".join(queue(each) for each in PARTS if each.startswith(f"{path}."))
        sure = f"guaranteed: {{memory: {PARTS[path]}Gi, vcore: {PARTS[path] * 4 // 10}}}"
        most = f", max: {{memory: {more[path]}Gi}}" if path in more else ""
        return f"{{name: {path[-1]}, resources: {{{sure}{most}}}{f', queues: [{below}]' * bool(below)}}}"

    root = f"{{name: root, queues: [{', '.join(map(queue, 'abc'))}]}}"
    return checked("yunikorn", f"partitions:\n  - name: default\n    queues: [{root}]\n".encode())


def at(live, path):
    return QueueId(next(iter(live.document.queues)).partition, f"root.{path}".rstrip("."))


def moved(live, document, what="guaranteed", resource="memory", unit=GB):
    after = replace(live, document=document).verdict
    assert after.accepted

    def amount(verdict, queue):
        return getattr(verdict.shares[queue][""], what).get(resource, 0) / unit if queue in verdict.shares else 0

    gains = {queue.path[5:]: amount(after, queue) - amount(live.verdict, queue) for queue in after.shares}
    return {path: round(gain) for path, gain in gains.items() if abs(gain) > 0.3}


def busy_except(live, *quiet):
    needs = {at(live, path): 0 if path in quiet else gb * GB for path, gb in PARTS.items()}
    return History(needs, lambda queue: [needs[queue]] * 48)


def best(live, path, gb, *rest, **options):
    return next(more_capacity(live, at(live, path), Wanted("memory", gb * GB, *rest, **options)))


every_form = pytest.mark.parametrize("form", [*FORMS, "yunikorn"])


@every_form
def test_the_quiet_queue_gives_across_parents_and_all_others_keep_what_they_have(form):
    live = config(form)
    document, why = best(live, "a.y", 37, busy_except(live, "b.q"))
    assert moved(live, document) == {"a": 37, "a.y": 37, "b": -37, "b.q": -37}
    assert "root.b.q needed none" in why


@every_form
def test_with_no_history_the_large_sibling_gives_and_that_is_said(form):
    live = config(form)
    document, why = best(live, "a.y", 40)
    assert moved(live, document) == {"a.x": -40, "a.y": 40}
    assert "too little history" in why


@every_form
def test_cores_can_be_asked_for(form):
    live = config(form)
    document, _ = next(more_capacity(live, at(live, "c"), Wanted("vcore", 7000, locked=[at(live, "a")])))
    gains = moved(live, document, resource="vcore", unit=1000)
    assert gains["c"] == 7
    assert gains["b.p"] in (-7, -8)


def test_a_lock_covers_the_queues_below_it_and_several_donors_share_a_large_amount():
    live = config("percent")
    document, _ = best(live, "c", 190, busy_except(live, "a.x"), locked=[at(live, "a")])
    assert moved(live, document) == {"c": 190, "b": -190, "b.p": -150, "b.q": -40}
    with pytest.raises(BadEdit, match="cannot spare 201 GB"):
        best(live, "c", 201, locked=[at(live, "a")])
    with pytest.raises(BadEdit, match="too little"):
        best(live, "c", 10, donor=at(live, "a.x"), locked=[at(live, "a")])


def test_an_operators_donor_may_give_more_than_half():
    live = config("weights")
    assert moved(live, best(live, "a.y", 90, donor=at(live, "a.z")).document) == {"a.y": 90, "a.z": -90}


@pytest.mark.parametrize(
    ("form", "limits"),
    [
        ("percent", {"root.b.maximum-capacity": 40, "root.b.q.maximum-capacity": 25}),
        ("yunikorn", {"b": 400, "b.q": 100}),
    ],
)
def test_the_ceilings_rise_with_the_guarantee(form, limits):
    live = config(form, limits)
    document, _ = best(live, "b.q", 50, busy_except(live, "a.x"))
    assert moved(live, document)["b.q"] == 50
    assert moved(live, document, "ceiling").items() >= {"b": 50, "b.q": 50}.items()


def test_capacity_that_is_promised_to_nobody_is_used_first():
    live = checked("yunikorn", (FILES / "queues.yaml").read_bytes())
    document, why = best(live, "services.streaming", 50)
    assert moved(live, document) == {"services.streaming": 50}
    assert "Nobody loses" in why


def test_cores_are_refused_where_the_scheduler_does_not_count_them():
    live = config("percent", {})
    with pytest.raises(BadEdit, match="Ask for memory"):
        next(more_capacity(live, at(live, "c"), Wanted("vcore", 4000)))


def test_it_is_said_when_another_limit_binds():
    live = config("percent")
    comparison = ConfigComparison(live, replace(live, document=best(live, "c", 50).document))

    def said(code):
        return " ".join(cautions(comparison, at(live, "c"), "memory", {Cause(code): 90, Cause(CauseCode.GANG): 10}))

    assert "will not end the waiting" in said(CauseCode.PARALLEL_LIMIT)
    assert said(CauseCode.USER_LIMIT) == ""  # That limit is a multiple of the guarantee.


@every_form
def test_a_new_queue_gets_memory_cores_and_its_people(form):
    live, who = config(form), Principals(frozenset({"ann"}), frozenset({"lab"}))
    document, _ = next(new_queue(live, at(live, "b"), "new", who, Wanted("memory", 50 * GB)))
    assert moved(live, document) == {"b.new": 50, "b.p": -50}
    assert moved(live, document, resource="vcore", unit=1000)["b.new"] in (19, 20)
    assert replace(live, document=document).access()[at(live, "b.new")].submit == who


@pytest.mark.parametrize("form", ["percent", "yunikorn"])
def test_access_is_added_to_what_is_there(form):
    live = config(form)
    for who in (Principals(groups=frozenset({"lab"})), Principals(frozenset({"ann"}))):
        live = replace(live, document=with_access(live, at(live, "c"), who))
    assert live.access()[at(live, "c")].submit == Principals(frozenset({"ann"}), frozenset({"lab"}))
    with pytest.raises(Needless):
        with_access(live, at(live, "c"), Principals(frozenset({"ann"})))


def test_access_is_not_added_to_a_list_with_a_variable():
    live = config("percent", {"root.c.acl_submit_applications": "${team}"})
    with pytest.raises(BadEdit, match="cannot be extended"):
        with_access(live, at(live, "c"), Principals(frozenset({"ann"})))
