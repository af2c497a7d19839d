"""Whatever happens between polls, everything is counted once, and what was not seen is a gap."""

import pytest

from queueadmin.clusters.models import Cluster
from queueadmin.clusters.polling import tasks as polling
from queueadmin.core.document import QueueId
from queueadmin.core.units import GB
from queueadmin.core.workloads.causes import CauseCode
from queueadmin.core.workloads.figures import Use
from queueadmin.core.workloads.recording import Outcome, Pod, Size
from queueadmin.core.workloads.tracking import tracker
from queueadmin.workloads import queries, record, tasks
from queueadmin.workloads.models import Chunk, Recorder
from queueadmin.workloads.now import recorder_of, recorders, waiting_now
from tests.shortcuts import put
from tests.workloads.polls import DAY, HOUR, T0, Polls, at_time, job, period, report

ETL = QueueId("", "root.etl")


@pytest.fixture
def poll(prod):
    return Polls(prod)


def test_use_has_its_mean_and_peak_and_reaches_the_parents(poll):
    poll(0)
    poll(15, job(held=2, asked=6, gb_seconds=30), job("b", "root.ml", "bob", held=4, gb_seconds=60))
    poll(30, job(held=8, gb_seconds=150), job("b", "root.ml", "bob", finished=20, gb_seconds=80))
    etl, root = poll.total(), poll.total("root")
    use = etl.use("memory")
    assert (etl.seen, use.mean, use.peak, use.pending, use.pending_peak) == (30, 5 * GB, 8 * GB, 3 * GB, 6 * GB)
    assert (use.borrowed, use.unused) == (0, pytest.approx(use.guarantee - 5 * GB))
    assert use.guarantee <= use.ceiling
    assert (etl.waited, etl.waiting, sum(etl.causes.values())) == (15, 15 * 0.75, pytest.approx(15 * 0.75))
    assert (root.use("memory").peak, root.use("vcore").mean, root.submitted, root.finished) == (8 * GB, 7000, 2, 1)
    assert {user: used["memory"] / GB for user, used in root.users.items()} == {"ann": 150, "bob": 80}
    assert queries.totals(poll.cluster, period(-DAY, DAY))[ETL] == etl


def test_a_parent_has_the_users_and_causes_of_the_queues_below_it_also_once_the_hour_is_closed(poll):
    poll(0)
    poll(15, job(held=1, asked=1, gb_seconds=15), job("b", "root.ml", "bob", started=None, asked=1))
    for _ in range(2):
        for root in (poll.total("root"), queries.totals(poll.cluster, period(0, DAY))[QueueId("", "root")]):
            assert (root.user_waiting, root.user_submitted) == ({"ann": 7.5, "bob": 15}, {"ann": 1, "bob": 1})
            assert sum(root.causes.values()) == pytest.approx(sum(root.by_code.values())) == root.waiting == 22.5
            assert root.users["ann"]["memory"] == root.consumed("memory") == 15 * GB
        poll(2 * HOUR)


def test_an_application_that_is_twice_in_a_report_counts_once(poll):
    for at in (15, 30):
        poll(at, job(held=1, gb_seconds=at), job(submitted=1, held=1, gb_seconds=at))
    poll(45, job(submitted=1, finished=40, gb_seconds=40), job(submitted=1, held=1, gb_seconds=39))
    assert (poll.gb_seconds(), [each.finished for each in poll.applications()]) == (40, [T0 + 40])


def test_an_application_between_two_polls_counts_once_however_often_it_is_reported(poll):
    poll(0)
    for at in (15, 30, 45):
        poll(at, job(submitted=2, started=5, finished=9, gb_seconds=4))
    total = poll.total()
    assert (poll.gb_seconds(), total.submitted, total.finished) == (4, 1, 1)
    assert (total.waits.mean, total.totals.mean, len(poll.applications())) == (3, 7, 1)


def test_it_is_not_counted_again_once_its_id_is_forgotten(poll, monkeypatch):
    monkeypatch.setattr(tracker, "REMEMBERED", 1)
    poll(15, job(finished=9, gb_seconds=4))
    for at in (2000, 2015):
        poll(at, job(finished=9, gb_seconds=4), job("b", submitted=1980, started=1980, finished=1990, gb_seconds=1))
    assert poll.gb_seconds() == 5


def test_what_crosses_an_hour_is_split_and_closing_the_hour_changes_nothing(poll):
    poll(HOUR - 10, job(submitted=HOUR - 10, started=HOUR - 10, held=1))
    poll(HOUR + 20, job(submitted=HOUR - 10, started=HOUR - 10, held=1, gb_seconds=30))
    for _ in range(2):
        points = queries.series(poll.cluster, ETL, period(0, 3 * HOUR))
        assert [(each.figures.seen, each.figures.consumed("memory") / GB) for each in points] == [
            (10, pytest.approx(10)),
            (20, pytest.approx(20)),
            (0, 0),
        ]
        assert points[2].figures.use("memory") == Use()
        poll(5 * HOUR)


@pytest.mark.parametrize(
    ("totals", "counted"),
    [
        pytest.param([1000, 0, 1060, 1090], 1090, id="back a poll later"),
        pytest.param([1000, 630, 660, 690], 1090, id="without its ended containers"),
        pytest.param([1000, 20, 50, 80], 1080, id="from zero"),
    ],
)
def test_a_total_that_falls_is_neither_lost_nor_counted_again(poll, totals, counted):
    for number, total in enumerate(totals):
        poll(500 + 15 * number, job(held=2, gb_seconds=total))
    assert poll.gb_seconds() == counted == poll.applications()[0].memory_seconds / 1024
    assert poll.total().submitted == 1


def test_an_id_that_is_used_again_is_another_application(poll):
    poll(15, job(held=1, gb_seconds=15))
    for at in (30, 45):
        poll(at, job(finished=20, gb_seconds=20), job(submitted=25, started=25, held=1, gb_seconds=at - 25))
    assert (poll.gb_seconds(), poll.total().submitted, poll.total().finished) == (40, 2, 1)
    assert [(each.submitted - T0, each.memory_seconds / 1024) for each in poll.applications()] == [(0, 20), (25, 20)]


def test_an_application_goes_on_through_a_restart_that_hides_it_and_dates_it_anew(poll):
    poll(15, job(held=1, gb_seconds=15, master=Size(1024, 1), preempted_containers=2))
    poll(30)
    poll(45, job(submitted=40, started=41, held=1, gb_seconds=4, preempted_containers=0))
    poll(60, job(submitted=40, started=None, finished=50, gb_seconds=9, preempted_containers=1))
    (found,) = poll.applications()
    assert (found.submitted, found.started, found.master, found.preempted_containers) == (T0, T0, Size(1024, 1), 3)
    assert (poll.gb_seconds(), poll.total().submitted, poll.total().waits.count, poll.total().preempted) == (
        24,
        1,
        1,
        3,
    )


def test_one_that_vanishes_is_lost_and_is_not_counted_again_if_it_returns(poll, monkeypatch):
    monkeypatch.setattr(tracker, "LOST_AFTER", 20)
    poll(15, job(held=1, gb_seconds=15))
    poll(30)
    poll(45)
    assert [(each.outcome, each.finished) for each in poll.applications()] == [(Outcome.LOST, T0 + 15)]
    poll(60, job(held=1, gb_seconds=60))
    poll(75, job(finished=70, gb_seconds=70))
    assert (poll.gb_seconds(), poll.total().submitted, poll.total().finished) == (25, 1, 1)
    assert sum(each.memory_seconds for each in poll.applications()) == 25 * 1024


def test_a_stopped_worker_leaves_a_gap_in_which_only_the_totals_are_known(poll):
    poll(0, job(held=1))
    assert poll.gaps(until=HOUR) == [(0, HOUR)]
    poll(3 * HOUR, job(held=1, gb_seconds=3 * HOUR))
    poll(3 * HOUR + 15, job(held=1, gb_seconds=3 * HOUR + 15))
    assert poll.gaps(until=3 * HOUR + 20, start=-50) == [(-50, 3 * HOUR)]
    assert (poll.gb_seconds(start=HOUR, end=2 * HOUR), poll.total(end=3 * HOUR).use("memory")) == (HOUR, Use())
    assert poll.total().use("memory").mean == GB


def test_a_failed_poll_and_what_the_connector_missed_are_gaps(poll):
    poll(0)
    poll.fail(15)
    assert (recorder_of(poll.cluster).problem, poll.gaps(until=20)) == ("It does not answer.", [(0, 20)])
    poll(30)
    poll(45)
    poll(60, missed=(period(50, 55),))
    assert (recorder_of(poll.cluster).problem, poll.gaps(until=60), poll.total().seen) == ("", [(0, 30), (50, 55)], 30)


@pytest.mark.parametrize("first", [True, False], ids=["first poll", "later poll"])
def test_of_two_workers_that_poll_at_once_one_is_stored(poll, first):
    def slow(_):
        poll(15, job(finished=9, gb_seconds=4))
        return report(16, job(finished=9, gb_seconds=4), job("b", held=1))

    if not first:
        poll(0)
    poll.answering(16, slow)
    assert (poll.gb_seconds(), [each.id for each in poll.applications()]) == (4, ["a"])


def test_a_poll_that_dies_while_it_writes_leaves_nothing_and_the_next_has_its_cursor(poll, monkeypatch):
    poll(0)
    with monkeypatch.context() as patched:
        patched.setattr(Chunk.objects, "bulk_create", lambda *_, **__: 1 / 0)
        poll(15, job(finished=9, gb_seconds=4))
    assert (recorder_of(poll.cluster).problem, poll.gb_seconds()) == (record.FAULT, 0)
    poll.answering(30, lambda cursor: report(30, job(finished=9, gb_seconds=4)) if cursor == b"0" else None)
    assert poll.gb_seconds() == 4


def test_recording_goes_on_after_the_clock_was_far_ahead_and_set_back(poll):
    poll(0, job(held=1))
    for at, total in ((300 * DAY, 15), (30, 30), (45, 45)):
        poll(at, job(held=total, gb_seconds=total))
    assert (poll.gb_seconds(end=400 * DAY), poll.total().seen, poll.gaps(until=50)) == (45, 15, [(0, 30)])
    assert [each.at - T0 for each in poll.applications()[0].samples] == [0, 30, 45]


def test_a_rejected_application_counts_in_the_nearest_queue_that_exists(poll):
    asked = ("root.analytics.nope", "nonsense", "")
    poll(15, *(job(queue, queue, started=None, finished=1, outcome=Outcome.REJECTED) for queue in asked))
    totals = queries.totals(poll.cluster, period(0, HOUR))
    assert {queue.path: each.rejected for queue, each in totals.items()} == {"root": 3, "root.analytics": 1}


def test_labels_are_kept_apart_and_a_master_counts_on_its_own(poll):
    poll(0)
    poll(15, job(held=2))
    poll(30, job(held=2), job("b", held=5, label="gpu", master_label="", master=Size(1024, 1)))
    poll(2 * HOUR)
    peaks = {label: poll.total(label=label).use("memory").peak / GB for label in ("*", "", "gpu")}
    assert (peaks, poll.total(label="").use("memory").mean) == ({"*": 7, "": 3, "gpu": 4}, 2.5 * GB)
    assert queries.labels(poll.cluster, period(0, DAY)) == ["", "gpu"]


def test_pods_arrive_in_parts(poll):
    first, second = Pod(Size(1, 1), 0, 1, 5), Pod(Size(1, 1), 0, 2, 20)
    poll(15, job(pods=[first, Pod(Size(1, 1), 0, 2, None)]))
    poll(30, job(finished=20, pods=[second]))
    assert poll.applications()[0].pods == [first, second]


def test_now_says_who_waits_and_since_when(poll):
    poll(15, job(submitted=5, started=None, asked=1))
    for at in (30, 45):
        poll(at, job(submitted=5, started=20, held=1), job("b", user="bob", submitted=20, started=21, held=1, asked=3))
    with at_time(50):
        waits, recorder = waiting_now(poll.cluster), recorders([poll.cluster])[poll.cluster.pk]
    assert {queue.path for queue in waits} == {"root", "root.etl"}
    etl = waits[ETL]
    assert (etl.users, etl.since - T0, etl.unbroken_since - T0, etl.pending["memory"]) == ({"bob": 1}, 30, 5, 3 * GB)
    assert sum(waits[QueueId("", "root")].causes.values()) == sum(etl.causes.values()) == pytest.approx(0.75)
    assert (recorder.waiting, recorder.waiting_since.timestamp()) == (1, T0 + 30)
    with at_time(HOUR):
        assert waiting_now(poll.cluster) == {}


def test_a_fault_in_the_causes_loses_no_application(poll, monkeypatch):
    real = record.waits_at
    monkeypatch.setattr(record, "waits_at", lambda moment, config: 1 / 0 if config else real(moment, None))
    for at in (0, 15):
        poll(at, job(asked=1))
    assert {cause.code: seconds for cause, seconds in poll.total().causes.items()} == {CauseCode.UNKNOWN: 15}
    assert recorder_of(poll.cluster).cannot_show == [record.NO_CAUSES]


def test_the_worker_records_after_a_poll_and_a_fault_does_not_harm_that_poll(prod, monkeypatch):
    monkeypatch.setattr(type(prod.connector), "workload", lambda *_: 1 / 0)
    before = prod.cluster.observed.at
    polling.poll_cluster.call_local(prod.cluster.pk)
    assert (prod.cluster.observed.at > before, prod.cluster.observed.error) == (True, "")
    assert Recorder.objects.get().problem == record.FAULT


def test_it_is_recorded_also_when_no_poll_of_the_config_comes(poll, monkeypatch):
    recorded = []
    poll(0)
    monkeypatch.setattr(tasks, "record", recorded.append)
    for at, count in ((20, 0), (40, 1), (41, 1), (-DAY, 2)):
        with at_time(at):
            tasks.sweep()
        assert len(recorded) == count


def test_recording_goes_on_while_a_rollout_has_the_lease(prod):
    rollout = prod.start(prod.approved(put("root.ml", "user-limit-factor", "2")))
    Cluster.objects.update(writer=rollout)
    polling.poll_cluster.call_local(prod.cluster.pk)
    assert not recorder_of(prod.cluster).overdue
    assert Polls(prod).applications(end=9 * DAY)
