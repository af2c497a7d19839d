"""From a recording to jobs, and what a run does besides following the scheduler's rules."""

import pytest
from msgspec.structs import replace

from queueadmin.core.document import QueueId
from queueadmin.core.parts.replaying import Replaying
from queueadmin.core.snapshot import Environment, Node
from queueadmin.core.units import GB
from queueadmin.core.workloads.recording import Outcome, Period, Pod, RecordedApplication, Recording, Sample, Size
from queueadmin.core.workloads.replay.jobs import ConfigFrom, Job, Tasks
from queueadmin.core.workloads.replay.predict import predict
from queueadmin.schedulers.yunikorn.namespaces.annotations import DOMAIN
from queueadmin.schedulers.yunikorn.scheduler import YuniKorn
from queueadmin.schedulers.yunikorn.snapshot import YuniKornSnapshot
from tests.schedulers.yunikorn.workloads.replay_scenes import config, limit, queue

SCHEDULER = YuniKorn("1.9.0")
PART = Replaying.of(SCHEDULER)
NODE = Node("node", {"memory": 64 * GB, "vcore": 8000})
CLUSTER = Environment((NODE,))
CORE, DRIVER = Size(4096, 1), Size(1024, 0.5)
ROOMY, ONE_CORE = config(queue("a")), config(queue("a", most=1))


def recorded(*pods, finished=None, **fields):
    finished = finished or max((pod.ended or 0 for pod in pods), default=None)
    given = {"id": "1", "user": "ann", "queue": "root.a", "partition": "default", "submitted": 0, "finished": finished}
    return RecordedApplication(**given | fields, pods=list(pods) or None)


def jobs_of(*applications):
    return PART.jobs(Recording(applications=list(applications), period=Period(0, 5000), poll_seconds=30), CLUSTER)


def job(count=4, seconds=100, elastic=False, **fields):
    given = {"id": "1", "user": "ann", "queue": "root.a", "submitted": 0}
    return Job(**given | fields, stages=((Tasks(count, CORE, seconds, elastic=elastic),),))


def run(jobs, *configs, environment=CLUSTER, **options):
    """Further configs come into force at 150 s, 300 s and so on."""
    documents = [ConfigFrom(150 * number, SCHEDULER.read(text.encode())) for number, text in enumerate(configs)]
    return PART.run(jobs, documents, environment, **options)


def ends(jobs, *configs, **options):
    return [result.finished for result in run(jobs, *configs, **options)]


def test_a_stage_that_waited_ends_sooner_and_the_next_one_follows_it():
    first = [Pod(CORE, 0, 0, 100), Pod(CORE, 0, 100, 200)]
    jobs = jobs_of(recorded(*first, Pod(CORE, 210, 210, 260)))
    assert (ends(jobs, ONE_CORE), ends(jobs, ROOMY)) == ([260], [160])


def test_a_job_that_keeps_two_pods_going_gains_nothing_from_more_room():
    pods = [Pod(CORE, 0, 0, 50), Pod(CORE, 0, 0, 100), Pod(CORE, 50, 50, 150), Pod(CORE, 100, 100, 200)]
    jobs = jobs_of(recorded(*pods))
    assert (ends(jobs, ROOMY), ends(jobs, ONE_CORE)) == ([200], [350])


def test_a_driver_stays_only_as_long_as_its_pods_need():
    pods = [Pod(DRIVER, 0, 40, 255), Pod(CORE, 50, 50, 150), Pod(CORE, 50, 150, 250)]
    [found] = jobs_of(recorded(*pods))
    assert (found.master, ends([found], ROOMY)) == (DRIVER, [115])


def test_the_work_of_a_preempted_pod_counts_once():
    jobs = jobs_of(recorded(Pod(CORE, 0, 0, 80, 2, preempted=True), Pod(CORE, 80, 200, 300, 2)))
    assert (ends(jobs, ROOMY), ends(jobs, ONE_CORE)) == ([100], [200])


def test_placeholders_are_no_work():
    pods = [Pod(CORE, 0, 0, 500, placeholder=True), Pod(CORE, 0, 500, 500, placeholder=True)]
    assert ends(jobs_of(recorded(*pods, Pod(CORE, 500, 500, 600, 2), gang=[(2, CORE)])), ROOMY) == [100]


def test_a_pod_that_ends_at_once_does_not_wait_for_itself():
    assert ends(jobs_of(recorded(Pod(CORE, 5, 5, 5, 2), Pod(CORE, 5, 5, 20))), ROOMY) == [20]


def test_a_job_that_was_killed_ends_then_at_the_latest():
    jobs = jobs_of(recorded(Pod(CORE, 0, 0, 100), Pod(CORE, 0, None, 100), outcome=Outcome.KILLED))
    assert ends(jobs, ONE_CORE) == [100]


def test_a_driver_is_found_in_samples_and_then_in_other_applications_of_its_queue():
    def seen(*counts):
        samples = [Sample(30 * at, 1024 + 4096 * n, 0.5 + n, n + 1, 0, 0, 0) for at, n in enumerate(counts)]
        return recorded(started=0, finished=100, samples=samples)

    without = recorded(started=0, finished=100, samples=[Sample(0, 8192, 2, 2, 0, 0, 0)])
    assert [each.master for each in jobs_of(seen(4, 4, 2), seen(4, 4), without)] == [DRIVER, DRIVER, None]


def test_elastic_pods_share_their_work():
    assert ends([job(count=4, elastic=True)], config(queue("a", most=3))) == [pytest.approx(400 / 3)]


def test_pods_go_on_under_the_next_config():
    assert ends([job()], ONE_CORE, ROOMY) == [250]
    assert ends([job(count=16)], ROOMY, ONE_CORE) == [200]
    assert ends([job(count=20)], ROOMY, ONE_CORE) == [600]


def test_a_leaf_that_becomes_a_parent_keeps_its_jobs_and_rejects_new_ones():
    running, late = run([job(), job(submitted=200)], ONE_CORE, config(queue("a", queue("b"), most=2)))
    assert (running.finished, late.rejected) == (300, True)


def test_each_partition_has_its_own_nodes_and_a_missing_one_rejects():
    text = "partitions:\n" + "".join(f"- {{name: {name}, queues: [{{name: root}}]}}\n" for name in ("default", "gpu"))
    nodes = (NODE, Node("small", {"memory": 64 * GB, "vcore": 1000}, partition="gpu"))
    results = run([job(), job(partition="gpu"), job(partition="none")], text, environment=Environment(nodes))
    assert [(each.finished, each.rejected) for each in results] == [(100, False), (400, False), (None, True)]


def test_a_node_gives_nothing_that_is_cordoned_or_used_by_other_schedulers():
    nodes = (Node("a", NODE.capacity, schedulable=False), Node("b", NODE.capacity, occupied={"vcore": 6000}))
    assert ends([job()], ROOMY, environment=Environment(nodes)) == [200]


def test_the_quota_of_a_namespace_overrules_the_template():
    live = YuniKornSnapshot(namespaces={"team": {f"{DOMAIN}namespace.quota": '{"cpu": "2"}'}})
    text = config(root={"childtemplate": {"resources": {"max": {"vcore": "1"}}}})
    jobs = jobs_of(recorded(Pod(CORE, 0, 0, 100, 4), namespace="team"))
    assert (ends(jobs, text), ends(jobs, text, environment=Environment((NODE,), live=live))) == ([400], [200])


def test_a_run_can_tell_what_polls_would_have_seen():
    [result] = run([job(count=2)], ONE_CORE, poll_seconds=30)
    first, second = (4096, 1, 1, 4096, 1, 1), (4096, 1, 1, 0, 0, 0)
    assert result.samples == [Sample(0, *first), Sample(90, *first), Sample(120, *second), Sample(180, *second)]
    assert (result.memory_seconds, result.vcore_seconds) == (4096 * 200, 200)


TAINTED = [Sample(0, 0, 0, 0, 4096, 1, 1, reason="taint")]


@pytest.mark.parametrize(
    ("words", "text", "fields"),
    [
        ("backoff", config(queue("a", properties={"application.unschedasks.backoff": "5"})), {}),
        ("groups of every user", config(queue("a", **limit("groups", "staff", 1))), {"groups": None}),
        ("example.com/fpga", ROOMY, {"pods": [Pod(Size(1, 1, {"example.com/fpga": 1}), 0, 0, 9)]}),
        ("taints", ROOMY, {"samples": TAINTED}),
    ],
)
def test_what_is_not_modelled_is_named_for_its_queue_alone(words, text, fields):
    usual = recorded(Pod(CORE, 0, 0, 100), groups=("staff",))
    jobs = jobs_of(replace(usual, **fields), replace(usual, queue="root.b"))
    [found] = PART.not_modelled(SCHEDULER.read(text.encode()), CLUSTER, jobs)
    assert words in found.message
    assert found.queues == {QueueId("default", "root.a")}


@pytest.mark.parametrize(
    "application",
    [
        recorded(Pod(CORE, 0, 0, 100, 10**12)),
        recorded(Pod(CORE, 0, 0, 100), gang=[(10**12, CORE)]),
        recorded(started=0, finished=100, samples=[Sample(30, 1e15, 1e12, 10**12, 0, 0, 0)]),
    ],
)
def test_too_many_pods_are_not_replayed(application):
    jobs = jobs_of(application)
    [found] = PART.not_modelled(SCHEDULER.read(ROOMY.encode()), CLUSTER, jobs)
    assert (found.queues, "at most 5,000,000 pods" in found.message, ends(jobs, ROOMY)) == (None, True, [None])


def two_stages(**fields):
    """As polls saw it: 3 pods of one size for 100 s, and then 2 larger ones."""
    samples = [Sample(at, 3 * 4096, 3, 3, 0, 0, 0) for at in (0, 90)]
    samples += [Sample(at, 2 * 7000, 4, 2, 0, 0, 0) for at in (120, 180)]
    return recorded(finished=200, started=0, samples=samples, **fields)


@pytest.mark.parametrize("master", [Size(0, 0), Size(4095, 1), Size(20_000, 1)])
def test_a_master_that_the_samples_rule_out_is_no_driver(master):
    assert jobs_of(two_stages(master=master)) == jobs_of(two_stages())


def test_a_master_that_fits_the_samples_is_the_driver():
    master = Size(4096, 1, {"gpu": 1})
    [found] = jobs_of(recorded(finished=100, started=0, master=master, samples=[Sample(30, 3 * 4096, 3, 3, 0, 0, 0)]))
    assert (found.master, found.stages[0][0].count) == (master, 2)


@pytest.mark.parametrize(("started", "delay"), [(100, 1), (200, 0), (50, 0)])
def test_an_application_that_was_let_in_between_two_stages_shows_a_pause(started, delay):
    first, _ = jobs_of(two_stages(), recorded(id="2", submitted=10, started=started, finished=300))
    assert first.stages[1][0].delay == delay


def test_a_tiny_master_does_not_make_countless_pods():
    [found] = jobs_of(recorded(started=0, finished=10, master=Size(0.001, 1), memory_seconds=10_240))
    assert found.stages[0][0].count == 4


def test_too_many_pods_give_an_answer_without_figures():
    applications = [recorded(Pod(CORE, 0, 0, 100, 10**9), id=str(number)) for number in range(10)]
    recording = Recording(applications=applications, period=Period(0, 5000), poll_seconds=30)
    live = SCHEDULER.read(ROOMY.encode())
    answer = predict(SCHEDULER, recording, ran=[ConfigFrom(0, live)], live=live, proposed=live, environment=CLUSTER)
    assert (answer.withheld, answer.match) == ("A replay takes at most 5,000,000 pods. Choose a shorter period.", None)
