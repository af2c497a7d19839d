"""Which limit is blamed for a moment's waiting, on two nodes of 50 GB and 50 cores."""

from collections import Counter
from itertools import count

import pytest

from queueadmin.core.snapshot import Environment, Node
from queueadmin.core.units import GB
from queueadmin.core.workloads.causes import Cause, CauseCode
from queueadmin.core.workloads.recording import RecordedApplication, Sample, Size
from queueadmin.schedulers.yarn.reporting import PREEMPTION
from queueadmin.schedulers.yarn.scheduler import Yarn
from queueadmin.schedulers.yarn.workloads.causes.kinds import Kind
from queueadmin.schedulers.yarn.workloads.causes.part import YarnWaitingCauses
from tests.schedulers.yarn.helpers import DOMINANT, MODERN, document, queues

NODES = tuple(Node(name, {"memory": 50 * GB, "vcore": 50_000}) for name in "ab")
SIZED = Environment(NODES, {})
GPU = Environment((*NODES, Node("c", NODES[0].capacity, "gpu")), {})
ETL, REST, OTHER = "root.team.etl", "root.team.rest", "root.other"
BASE = queues(team=50, other=50) | queues("root.team", etl=40, rest=60) | {"maximum-am-resource-percent": 0.5}
"""root.team.etl is guaranteed 20 GB."""
OPEN = BASE | {"user-limit-factor": 10}
_IDS = count()


def job(held=0, asked=0, user="ann", queue=ETL, *, size=1, cores=1, reason="", **more):
    """In GB, with a master of 1 GB. One that holds nothing asks for its master."""
    asked = asked if held else 1
    number = next(_IDS)
    application = RecordedApplication(
        id=str(number), user=user, queue=queue, submitted=number, master=Size(1024, 1), **more
    )
    containers = asked // size
    return application, Sample(
        0, held * 1024, held * cores, held, asked * 1024, containers * cores, containers, reason=reason
    )


def blamed(settings, *moment, environment=SIZED):
    """What the last job loses, by cause."""
    found = Counter()
    for wait in YarnWaitingCauses(Yarn(MODERN)).waits(document(settings), environment, moment):
        if wait.application is moment[-1][0] and wait.weight:
            found[wait.cause] += wait.weight
    return found


def only_cause(*arguments, **options):
    (cause,) = blamed(*arguments, **options)
    return cause.kind, cause.queue, cause.setting, cause.value, cause.user or cause.holder


def by_kind(*arguments, **options):
    return {cause.kind: round(weight, 2) for cause, weight in blamed(*arguments, **options).items()}


FACTOR, MAXIMUM, MASTERS, PARALLEL = (
    "user-limit-factor",
    "maximum-capacity",
    "maximum-am-resource-percent",
    "max-parallel-apps",
)
CASES = {
    "factor": (BASE, [job(21, 9)], (Kind.FACTOR, ETL, FACTOR, "1", "ann")),
    "at the factor, one more is given": (BASE, [job(20, 9)], (Kind.NO_LIMIT, "", "", "", "")),
    "another user's factor": (BASE, [job(21, 9), job(2, 9, "bob")], (Kind.NO_LIMIT, "", "", "", "")),
    "weight": (
        BASE | {"root.team.user-settings.ann.weight": 0.5},
        [job(11, 9)],
        (Kind.WEIGHT, "root.team", "user-settings.ann.weight", "0.5", "ann"),
    ),
    "minimum percent": (
        OPEN | {f"{ETL}.minimum-user-limit-percent": 25},
        [job(2, 9, "bob"), job(18, 9)],
        (Kind.SHARING, ETL, "minimum-user-limit-percent", "25", "ann"),
    ),
    "own ceiling": (OPEN | {f"{ETL}.{MAXIMUM}": 30}, [job(30, 9)], (Kind.CEILING, ETL, MAXIMUM, "30", "")),
    "behind a container that the ceiling refuses": (
        OPEN | {f"{ETL}.{MAXIMUM}": 30},
        [job(27, 8, size=4), job(1, 9)],
        (Kind.CEILING, ETL, MAXIMUM, "30", ""),
    ),
    "a parent's ceiling": (
        OPEN | {f"root.team.{MAXIMUM}": 50},
        [job(45, 0, "bob", REST), job(5, 9)],
        (Kind.CEILING, "root.team", MAXIMUM, "50", REST),
    ),
    "cores do not count": (OPEN | {f"{ETL}.{MAXIMUM}": 30}, [job(10, 9, cores=3)], (Kind.NO_LIMIT, "", "", "", "")),
    "cores count": (
        OPEN | DOMINANT | {f"{ETL}.{MAXIMUM}": 30},
        [job(10, 9, cores=3)],
        (Kind.CEILING, ETL, MAXIMUM, "30", ""),
    ),
    "the queue's masters": (
        OPEN | {f"{ETL}.{MASTERS}": 0.02},
        [job(1, 0, "bob"), job(1, 0, "cy"), job()],
        (Kind.QUEUE_MASTERS, ETL, MASTERS, "0.02", ""),
    ),
    "a busy cluster leaves masters less": (
        OPEN | {f"{ETL}.{MASTERS}": 0.05},
        [job(70, 0, "dee", OTHER), job(1, 0, "bob"), job(1, 0, "cy"), job()],
        (Kind.QUEUE_MASTERS, ETL, MASTERS, "0.05", ""),
    ),
    "a user's masters": (
        BASE | {f"{ETL}.{MASTERS}": 0.1},
        [job(1), job(1), job()],
        (Kind.USER_MASTERS, ETL, MASTERS, "0.1", "ann"),
    ),
    "the first master always starts": (OPEN | {f"{ETL}.{MASTERS}": 0}, [job()], (Kind.NO_LIMIT, "", "", "", "")),
    "parallel": (OPEN | {f"{ETL}.{PARALLEL}": 1}, [job(1), job()], (Kind.QUEUE_PARALLEL, ETL, PARALLEL, "1", "")),
    "a parent's parallel": (
        OPEN | {f"root.team.{PARALLEL}": 1},
        [job(1, 0, "bob", REST), job()],
        (Kind.QUEUE_PARALLEL, "root.team", PARALLEL, "1", ""),
    ),
    "a user's parallel": (
        OPEN | {f"user.ann.{PARALLEL}": 1},
        [job(1, queue=OTHER), job()],
        (Kind.USER_PARALLEL, "", f"user.ann.{PARALLEL}", "1", "ann"),
    ),
    "lent, with no preemption": (OPEN, [job(95, 0, "bob", OTHER), job(5, 9)], (Kind.NO_PREEMPTION, ETL, "", "", OTHER)),
    "has its guarantee": (
        OPEN,
        [job(80, 0, "bob", OTHER), job(20, 9)],
        (Kind.GUARANTEE_USED, ETL, "capacity", "40", OTHER),
    ),
    "free pieces are too small": (
        OPEN,
        [job(89, 0, "bob", OTHER), job(1, 8, size=8)],
        (Kind.NO_PREEMPTION, ETL, "", "", OTHER),
    ),
    "behind its own queue": (OPEN, [job(99, 9, "bob"), job(1, 9)], (Kind.OWN_JOBS, ETL, "ordering-policy", "fifo", "")),
    "alone in the cluster": (OPEN, [job(100, 9)], (Kind.TOO_SMALL, "", "", "", "")),
    "fits no node": (OPEN, [job(1, 60, size=60)], (Kind.TOO_LARGE, "", "", "60 GB, 1 core", "")),
    "no such label": (OPEN, [job(label="gpu")], (Kind.NO_LABELLED_NODES, "", "", "", "")),
    "no such queue": (OPEN, [job(queue="root.gone")], (Kind.UNLISTED, "root.gone", "", "", "")),
}


@pytest.mark.parametrize("name", CASES)
def test_the_limit_that_binds_is_named(name):
    settings, moment, expected = CASES[name]
    assert only_cause(settings, *moment) == expected


def test_a_job_loses_the_part_that_it_lacks():
    assert by_kind(BASE, job(21, 63)) == {Kind.FACTOR: 0.75}
    assert by_kind(BASE, job(21)) == {}


def test_a_master_that_a_user_limit_would_refuse_anyway_is_not_the_parallel_limits_doing():
    assert by_kind(BASE | {f"{ETL}.{PARALLEL}": 1}, job(21, 7), job()) == {Kind.FACTOR: 1}


def test_what_slows_the_running_jobs_shares_the_blame_for_those_behind_them():
    found = by_kind(BASE | {f"{ETL}.{PARALLEL}": 1}, job(21, 63, "bob"), job())
    assert found == {Kind.FACTOR: 0.75, Kind.QUEUE_PARALLEL: 0.25}


def test_where_the_dominant_parts_are_equal_the_next_resource_decides():
    """The guarantee of 3.2 GB and 3.2 cores gives a user limit of 4 GB and 3 cores."""
    small = Environment((Node("a", {"memory": 8 * GB, "vcore": 8000}),), {})
    settings = queues(etl=40, other=60) | DOMINANT
    assert only_cause(settings, job(4, 3, queue="root.etl"), environment=small)[0] == Kind.FACTOR
    assert only_cause(settings, job(3, 3, queue="root.etl"), environment=small)[0] == Kind.NO_LIMIT


def test_two_limits_that_both_bind_share_the_blame():
    assert by_kind(BASE | {f"{ETL}.{MAXIMUM}": 22}, job(22, 22)) == {Kind.FACTOR: 0.25, Kind.CEILING: 0.25}


def test_with_preemption_an_exempt_borrower_is_named():
    moment, preempting = (job(95, 0, "bob", OTHER), job(5, 9)), Environment(NODES, {PREEMPTION: "true"})
    assert only_cause(OPEN, *moment, environment=preempting)[0] == Kind.LENT
    exempt = OPEN | {f"{OTHER}.disable_preemption": "true"}
    assert only_cause(exempt, *moment, environment=preempting)[:3] == (Kind.EXEMPT, OTHER, "disable_preemption")


def test_each_label_has_its_own_limits():
    on_gpu = {f"{path}.accessible-node-labels.gpu.capacity": 100 for path in ("root", "root.team", ETL)}
    key = "accessible-node-labels.gpu.maximum-capacity"
    capped = OPEN | on_gpu | {f"{ETL}.{key}": 20}
    assert only_cause(capped, job(11, 9, label="gpu", master_label=""), environment=GPU)[:3] == (Kind.CEILING, ETL, key)
    assert only_cause(capped, job(10, 9, label="gpu", master_label=""), environment=GPU)[0] == Kind.NO_LIMIT
    assert only_cause(capped, job(label="gpu", queue=OTHER), environment=GPU)[:2] == (Kind.NO_SHARE, OTHER)
    closed = capped | {f"{OTHER}.accessible-node-labels": " "}
    assert only_cause(closed, job(label="gpu", queue=OTHER), environment=GPU)[:2] == (Kind.NO_ACCESS, OTHER)


def test_created_queues_divide_their_parent_and_name_its_template():
    key = f"auto-queue-creation-v2.leaf-template.{FACTOR}"
    settings = BASE | {f"{OTHER}.auto-queue-creation-v2.enabled": "true", f"{OTHER}.{key}": 1}
    own = job(30, 9, queue=f"{OTHER}.ann")
    assert only_cause(settings, own)[0] == Kind.NO_LIMIT
    assert only_cause(settings, job(1, 0, "bob", f"{OTHER}.bob"), own) == (Kind.FACTOR, OTHER, key, "1", "ann")


def test_without_nodes_only_counts_and_the_schedulers_own_word_are_known():
    unknown = {"environment": Environment()}
    assert by_kind(BASE, job(21, 21), **unknown) == {Kind.UNSIZED: 0.5}
    assert by_kind(BASE | {f"{ETL}.{PARALLEL}": 1}, job(21, 21), job(), **unknown) == {Kind.QUEUE_PARALLEL: 1}
    assert by_kind(BASE, job(1), job(reason="master-limit"), **unknown) == {Kind.QUEUE_MASTERS: 1}


@pytest.mark.parametrize("kind", Kind)
def test_each_case_is_a_sentence_that_keeps_names_as_they_are(kind):
    told = YarnWaitingCauses(Yarn(MODERN)).describe(Cause(CauseCode.CEILING, kind, "", "root.{q}", "key", "7", "gpu"))
    assert told.endswith(".")
    assert "{" not in told.replace("root.{q}", "")
