"""Each rule of the model, on jobs whose times can be worked out by hand. The cluster has 100 GB."""

import pytest

from queueadmin.core.parts.replaying import Replaying
from queueadmin.core.snapshot import Node
from queueadmin.core.units import GB
from queueadmin.core.workloads.recording import Size
from queueadmin.core.workloads.replay.jobs import ConfigFrom, Tasks
from queueadmin.schedulers.yarn.model import Kind
from queueadmin.schedulers.yarn.reporting import INTRA_QUEUE_PREEMPTION, PREEMPTION
from queueadmin.schedulers.yarn.rules.preemption import POLICIES
from queueadmin.schedulers.yarn.tree import DOMINANT_CALCULATOR
from queueadmin.schedulers.yarn.workloads.replay.created import EMPTYING_POLICIES
from tests.schedulers.yarn.texts import document
from tests.schedulers.yarn.workloads.replays import OPEN, TIGHT, YARN, cluster, job

PART = Replaying.require(YARN)
DOMINANT = {"resource-calculator": DOMINANT_CALCULATOR}
PREEMPTING = cluster(5, {PREEMPTION: "true"})


def run(settings, *jobs, on=None, **more):
    return PART.run(jobs, [ConfigFrom(0, document(OPEN | settings))], on or cluster(), **more)


def ends(*arguments, **more):
    return [each.finished for each in run(*arguments, **more)]


def starts(*arguments, **more):
    return [each.started for each in run(*arguments, **more)]


def held_at(time, *arguments, **more):
    """The GB of each job."""
    results = run(*arguments, poll_seconds=10, **more)
    return [[one.held_mb // 1024 for one in each.samples if one.at <= time][-1] for each in results]


@pytest.mark.parametrize(
    ("settings", "held"),
    [
        ({}, 100),
        ({"root.etl.maximum-capacity": "75"}, 75),
        ({"root.etl.user-limit-factor": "0.5"}, 31),
        ({"root.etl.user-limit-factor": "0.5", "root.etl.user-settings.ann.weight": "0.5"}, 16),
        ({"root.etl.capacity": "1w", "root.adhoc.capacity": "3w", "root.etl.user-limit-factor": "1"}, 26),
        (
            {"root.etl.capacity": "[memory=10240,vcores=10]", "root.adhoc.capacity": "[memory=10240,vcores=10]"}
            | {"root.etl.maximum-capacity": "[memory=30720,vcores=30]"},
            30,
        ),
    ],
)
def test_one_user_gets_what_the_limits_allow(settings, held):
    assert held_at(50, settings, job(500)) == [held]


def test_stages_follow_each_other_with_their_delays():
    stages = ((Tasks(2, Size(1024, 1), 50), Tasks(1, Size(1024, 1), 50, delay=20)), (Tasks(1, Size(1024, 1), 30, 5),))
    assert ends({}, job(stages=stages, tail=7)) == [112]


def test_a_parents_ceiling_holds_its_children_but_not_other_queues():
    nested = {"root.etl.queues": "a,b", "root.etl.a.capacity": "50", "root.etl.b.capacity": "50"}
    jobs = job(500, queue="root.etl.a"), job(500, queue="root.etl.b"), job(20, queue="root.adhoc")
    assert held_at(50, nested | {"root.etl.maximum-capacity": "60"}, *jobs) == [30, 30, 21]


def test_a_full_cluster_is_divided_by_the_guarantees():
    assert held_at(50, {}, job(500), job(500, queue="root.adhoc")) == [60, 40]


def test_a_queues_priority_decides_who_gets_what_is_above_the_guarantees():
    three = {"root.queues": "etl,adhoc,idle", "root.etl.capacity": "20", "root.idle.capacity": "40"}
    three |= {"root.ordering-policy": "priority-utilization", "root.etl.priority": "1"}
    assert held_at(50, three, job(500), job(500, queue="root.adhoc")) == [60, 40]


@pytest.mark.parametrize(
    ("settings", "held"),
    [({}, [99, 1]), ({"root.etl.ordering-policy": "fair"}, [50, 50]), ({"minimum-user-limit-percent": "25"}, [51, 49])],
)
def test_ordering_and_user_limits_divide_a_queue(settings, held):
    later = job(stages=((Tasks(500, Size(1024, 1), 100, delay=1),),))
    other = job(user="bob", stages=later.stages)
    assert held_at(50, settings, later, other) == pytest.approx(held, abs=1)


def test_an_application_with_a_higher_priority_goes_first():
    assert starts({}, job(99), job(99, at=1), job(99, at=2, priority=1)) == [0, 200, 100]


@pytest.mark.parametrize(
    "settings",
    [
        {"root.etl.maximum-am-resource-percent": "0.02"},
        {"root.etl.max-parallel-apps": "2"},
        {"root.max-parallel-apps": "2"},
        {"user.ann.max-parallel-apps": "2"},
    ],
)
def test_only_so_many_applications_run_at_once(settings):
    assert starts(settings, job(), job(at=1), job(at=2), job(at=3)) == [0, 1, 100, 101]


def test_a_job_that_ran_before_the_period_does_not_wait_again():
    assert starts({"root.etl.max-parallel-apps": "1"}, job(started=-5), job(started=-5), job()) == [0, 0, 100]


@pytest.mark.parametrize(
    ("settings", "rejected"),
    [
        ({"root.etl.maximum-applications": "1"}, [False, True]),
        ({"maximum-applications": "2", "root.etl.maximum-applications": "9"}, [False, False]),
        ({"root.etl.state": "STOPPED"}, [True, True]),
        ({"root.queues": "adhoc", "root.adhoc.capacity": "100"}, [True, True]),
        ({"root.etl.maximum-allocation-mb": "1024"}, [False, True]),
    ],
)
def test_what_a_queue_does_not_accept_is_rejected(settings, rejected):
    assert [each.rejected for each in run(settings, job(), job(at=1, master=Size(2048, 1)))] == rejected


@pytest.mark.parametrize(
    ("settings", "gb"),
    [({}, 21), ({"root.etl.maximum-allocation-mb": "2048"}, 4), ({"root.etl.maximum-application-lifetime": "50"}, 1)],
)
def test_a_job_that_cannot_finish_does_not_block_the_next(settings, gb):
    assert ends(settings | {"root.etl.max-parallel-apps": "1"}, job(gb=gb), job(1, 10, at=60)) == [None, 70]


def test_large_containers_leave_gaps_on_the_nodes():
    assert ends({}, job(8, gb=12)) == [200]


def test_only_the_dominant_calculator_counts_cores_and_other_resources():
    assert (ends({}, job(50, cores=4)), ends(DOMINANT, job(50, cores=4))) == ([100], [300])
    with_gpus = cluster(5, {"yarn.resource-types": "gpu"}, Node("g", {"memory": 20 * GB, "vcore": 20_000, "gpu": 2}))
    training = job(stages=((Tasks(4, Size(1024, 1, {"gpu": 1}), 100),),))
    assert ends(DOMINANT, training, job(5, 10, at=5, queue="root.adhoc"), on=with_gpus) == [200, 15]


def test_a_label_has_its_own_nodes_and_queues():
    labelled = cluster(5, None, Node("g", {"memory": 11 * GB, "vcore": 20_000}, "fast"))
    shares = {f"{path}.accessible-node-labels.fast.capacity": "100" for path in ("root", "root.etl")}
    jobs = job(20, label="fast"), job(20), job(queue="root.adhoc", label="fast")
    assert ends(shares | {"root.adhoc.accessible-node-labels": " "}, *jobs, on=labelled) == [200, 100, None]


def test_elastic_tasks_share_their_work():
    assert (ends(TIGHT, job(18, elastic=True)), ends(TIGHT, job(18))) == ([150], [200])


def test_a_job_that_was_killed_ends_at_that_time():
    assert ends({"root.etl.max-parallel-apps": "1"}, job(1, 9999, until=70), job(until=30), job()) == [70, 30, 170]


def test_preemption_gives_a_queue_its_guarantee_back():
    jobs = job(99, 3000), job(30, 100, at=10, queue="root.adhoc")
    borrower, owner = run({}, *jobs, on=PREEMPTING)
    assert (owner.finished < 600, 15 <= borrower.preempted <= 35, borrower.finished > 3000) == (True, True, True)
    for settings, on in (({"root.etl.disable_preemption": "true"}, PREEMPTING), ({}, cluster())):
        assert ends(settings, *jobs, on=on) == [3000, 3100]


def test_a_cluster_full_of_masters_ends_the_replay():
    later = ((Tasks(1, Size(1024, 1), 100, delay=5),),)
    jobs = [
        job(master=Size(10_240, 1), queue=queue, started=0, stages=later) for queue in ("root.etl", "root.adhoc") * 5
    ]
    assert ends({}, *jobs, on=PREEMPTING) == [None] * 10


def test_created_queues_share_their_parent_by_weight():
    users = {"root.etl.auto-queue-creation-v2.enabled": "true"}
    users["root.etl.auto-queue-creation-v2.leaf-template.user-limit-factor"] = "1"
    first, second, late = (
        job(500, 10, queue=f"root.etl.{name}", at=at) for name, at in (("a", 0), ("b", 20), ("c", 5000))
    )
    assert held_at(10, users, first) == [61]
    assert held_at(50, users, first, second) == [31, 31]
    assert held_at(5010, users, first, second, late)[2] == 21


@pytest.mark.parametrize(
    ("settings", "site", "held"),
    [
        ({}, {}, 61),
        ({}, {PREEMPTION: "false"}, 31),
        ({}, {POLICIES: ""}, 31),
        ({"auto-queue-creation-v2.queue-expiration-time": "3600"}, {}, 31),
        (
            {"root.etl.auto-queue-creation-v2.template.auto-queue-creation-v2.queue-auto-removal.enable": "false"},
            {},
            31,
        ),
    ],
)
def test_an_empty_created_queue_keeps_its_share_until_the_monitor_deletes_it(settings, site, held):
    on = cluster(5, {PREEMPTION: "true", POLICIES: EMPTYING_POLICIES[Kind.V2]} | site)
    settings = settings | {"root.etl.auto-queue-creation-v2.enabled": "true"}
    settings["root.etl.auto-queue-creation-v2.leaf-template.user-limit-factor"] = "1"
    assert held_at(2010, settings, job(queue="root.etl.a"), job(500, queue="root.etl.b", at=2000), on=on)[1] == held


@pytest.mark.parametrize("is_exempt", [True, False])
def test_a_template_can_exempt_created_queues_from_preemption(is_exempt):
    settings = {"root.etl.auto-queue-creation-v2.enabled": "true"}
    settings["root.etl.auto-queue-creation-v2.leaf-template.disable_preemption"] = str(is_exempt)
    jobs = job(99, 3000, queue="root.etl.a"), job(30, 100, at=10, queue="root.adhoc")
    assert (run(settings, *jobs, on=PREEMPTING)[0].preempted == 0) is is_exempt


def test_preemption_that_finds_nothing_is_not_tried_for_ever():
    jobs = job(99, 10**10), job(30, 100, at=10, queue="root.adhoc")
    assert ends({"root.etl.disable_preemption": "true"}, *jobs, on=PREEMPTING) == [10**10, 10**10 + 100]


@pytest.mark.parametrize(("until", "held"), [(None, 41), (20, 16)])
def test_killing_a_held_application_makes_hadoop_lose_track_of_its_user(until, held):
    """The user then counts as inactive and gets the minimum of 15 GB, beside the 2 GB that are no longer counted."""
    settings = {"root.etl.max-parallel-apps": "2", "root.etl.minimum-user-limit-percent": "25"}
    jobs = job(1, 1000), job(at=1), job(40, at=2), job(at=3, until=until), job(at=4)
    assert held_at(150, settings, *jobs)[2] == held


def test_a_refresh_takes_effect_at_its_time():
    configs = [ConfigFrom(0, document(TIGHT)), ConfigFrom(150, document(OPEN))]
    assert [each.finished for each in PART.run([job(60)], configs, cluster())] == [250]


@pytest.mark.parametrize(
    ("settings", "site", "queues"),
    [
        ({"root.etl.reservable": "true"}, {}, ["root.etl"]),
        (
            {"root.etl.minimum-user-limit-percent": "25"},
            {PREEMPTION: "true", INTRA_QUEUE_PREEMPTION: "true"},
            ["root.etl"],
        ),
        ({"root.etl.minimum-user-limit-percent": "25"}, {INTRA_QUEUE_PREEMPTION: "true"}, []),
    ],
)
def test_what_the_model_leaves_out_is_named(settings, site, queues):
    found = PART.not_modelled(document(OPEN | settings), cluster(5, site), [job()])
    assert [queue.path for each in found for queue in each.queues] == queues
