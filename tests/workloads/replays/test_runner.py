"""Asking for replays, and the worker's running of them."""

import select
import subprocess
import sys
from datetime import timedelta

import pytest

from queueadmin import clock
from queueadmin.background import threads
from queueadmin.changes import replays
from queueadmin.changes.actions.edit import edit_change
from queueadmin.core.workloads.recording import Period
from queueadmin.core.workloads.replay.prediction import LoadChange, NodeChange, WhatIf
from queueadmin.workloads.models import Calculation
from queueadmin.workloads.replays import limits, runner, stored
from queueadmin.workloads.replays.child import Result, solve
from queueadmin.workloads.replays.inputs import configs_run
from queueadmin.workloads.replays.process import solve_in_child
from queueadmin.workloads.replays.questions import Compare, Window
from queueadmin.workloads.replays.what_if import what_if_of
from tests.shortcuts import hours_later, put
from tests.workloads.replays.busy import DAY, HELP_ETL, HOUR, HURT_BI, busy_cluster, run_jobs


def more_nodes(prod, count=1):
    live = prod.cluster.live.checksum
    return Compare(live, live, WhatIf(NodeChange(count)))


def answered(prod, question, *window, solver=solve):
    stored.ask(prod.cluster, question, *window, by=None)
    runner.run_waiting(solver)
    return stored.find(prod.cluster, question, *window)


def test_a_submitted_change_is_replayed_once_in_a_child_process(busy):
    change = busy.submitted(HELP_ETL)
    replays.sweep()
    runner.sweep()
    replays.sweep()

    row = Calculation.objects.get()
    assert (row.state, row.attempt) == ("done", 1)
    etl = replays.stored_prediction(busy.cluster, *replays.question_of(change).configs()).queues[0]
    assert etl.queue == "root.etl"
    assert etl.predicted.mean_total_seconds < etl.before.mean_total_seconds / 2
    assert "only 6 hours" in row.shortened


def test_a_draft_that_is_edited_again_drops_its_running_replay(busy, people, monkeypatch):
    monkeypatch.setattr(runner, "RENEW_SECONDS", 0)
    draft, reached = busy.draft(HELP_ETL), []
    first = replays.replay_of(draft, by=people["editor"])
    assert runner.take_next() is None, "It waits for the next keystroke."

    def edited_meanwhile(task, chunks, progress):
        edited = edit_change(draft.pk, [HURT_BI], by=people["editor"], note="Edited", version=None)
        replays.replay_of(edited, by=people["editor"])
        progress(0.5)
        reached.append(True)

    with hours_later(0, minutes=1):
        runner.run(runner.take_next(), edited_meanwhile)
    assert not reached
    assert Calculation.objects.get().configs != first.configs


def test_only_one_worker_has_it_until_that_one_is_killed(busy):
    stored.ask(busy.cluster, more_nodes(busy), by=None)
    slow = runner.take_next()
    assert runner.take_next() is None

    with hours_later(0, minutes=1):
        second = runner.take_next()
        runner.run(slow, solve)
        assert Calculation.objects.get().state == "running"
        runner.run(second, solve)
    assert Calculation.objects.get().state == "done"


def test_one_that_kills_every_worker_is_given_up(busy):
    stored.ask(busy.cluster, more_nodes(busy), by=None)
    for minutes in range(runner.MOST_TRIES):
        with hours_later(0, minutes):
            assert runner.take_next()
    with hours_later(1):
        runner.run_waiting()
    assert Calculation.objects.get().state == "failed"


def test_an_internal_error_is_tried_again_before_it_is_shown(busy):
    stored.ask(busy.cluster, more_nodes(busy), by=None)
    states = []
    for minutes in range(runner.MOST_TRIES):
        with hours_later(0, minutes):
            runner.run_waiting(lambda *_: 1 / 0)
        states.append(Calculation.objects.get().state)
    assert states == ["waiting", "waiting", "failed"]


@pytest.mark.slow
def test_yunikorn_is_replayed_in_a_child_process_too(simulate):
    queues = "[{name: etl, resources: {max: {memory: 64Gi}}}, {name: bi}]"
    config = f"partitions: [{{name: default, queues: [{{name: root, submitacl: '*', queues: {queues}}}]}}]"
    prod = simulate(config.encode(), "yunikorn:1.8.0", filename="queues.yaml", node_memory_gb=64)
    now = clock.now().timestamp()
    run_jobs(prod, Period(now - 6 * HOUR, now), partition="default")
    live = prod.cluster.live.checksum
    question = Compare(live, live, what_if_of(prod.cluster, queue="etl", factor=3))

    etl = answered(prod, question, solver=solve_in_child).answer(question).queues[0]
    assert (etl.partition, etl.queue) == ("default", "root.etl")
    assert etl.predicted.mean_total_seconds > 1.5 * etl.before.mean_total_seconds


def test_a_worker_that_stops_gives_it_back(busy):
    stored.ask(busy.cluster, more_nodes(busy), by=None)
    threads.stopping.set()
    try:
        runner.run(runner.take_next(), solve_in_child)
    finally:
        threads.stopping.clear()
    assert runner.take_next().tries == 1


def test_a_viewer_cannot_queue_without_bound_or_delay_a_review(busy, people):
    for count in range(1, stored.MOST_PER_PERSON + 1):
        stored.ask(busy.cluster, more_nodes(busy, count), by=people["viewer"])
    stored.ask(busy.cluster, more_nodes(busy, 1), by=people["viewer"])
    with pytest.raises(stored.Busy):
        stored.ask(busy.cluster, more_nodes(busy, 99), by=people["viewer"])

    review = replays.replay_of(busy.submitted(HELP_ETL), by=people["viewer"])
    assert runner.take_next() == review


def test_an_old_answer_is_shown_while_it_is_worked_out_again_and_then_expires(busy):
    question = more_nodes(busy)
    answered(busy, question)
    assert not stored.ask(busy.cluster, question, by=None).unfinished
    with hours_later(25):
        again = stored.ask(busy.cluster, question, by=None)
        assert again.unfinished
        assert again.answer(question).summary.startswith("With 1 more node")
        runner.run_waiting()
    for days, left in ((7, 1), (9, 0)):
        with hours_later(24 * days):
            stored.expire()
        assert Calculation.objects.count() == left


def test_a_question_without_an_answer_says_why(busy):
    live = busy.cluster.live.checksum
    assert (
        "root.nope had no jobs" in answered(busy, Compare(live, live, WhatIf(load=LoadChange("root.nope", 2)))).problem
    )
    assert "No applications" in answered(busy, more_nodes(busy), Window(fixed=Period(0, DAY))).problem


def test_configs_count_from_when_they_were_loaded(busy):
    first, start = busy.cluster.live.checksum, clock.now().timestamp()
    with hours_later(1):
        busy.edit_outside(put("root.bi", "maximum-capacity", "80"), load=False)
        outside = busy.poll().live.checksum
    period = Period(start, start + 5 * HOUR)
    assert configs_run(busy.cluster, period) == [(start, first)]
    with hours_later(2):
        busy.connector.refresh()
        busy.poll()
    with hours_later(3):
        busy.roll_out(HELP_ETL)

    ran = [(round((since - start) / HOUR), checksum) for since, checksum in configs_run(busy.cluster, period)]
    assert ran == [(0, first), (2, outside), (3, busy.cluster.live.checksum)]
    later = Period(start + 4 * HOUR, period.end)
    assert configs_run(busy.cluster, later) == [(later.start, busy.cluster.live.checksum)]


@pytest.mark.slow
def test_a_period_with_too_many_applications_is_cut_to_its_newest_part(simulate, monkeypatch):
    prod = busy_cluster(simulate, hours=72)
    monkeypatch.setattr(limits, "applications", lambda: 256)
    row = answered(prod, question := more_nodes(prod))
    assert 128 <= row.answer(question).jobs <= 260
    assert row.period.end == prod.cluster.recorder.at.timestamp()
    assert "too many" in row.shortened

    def only_small(task, chunks, progress):
        return solve(task, chunks, progress) if task.chunks < 3 else Result(problem="No memory", too_large=True)

    monkeypatch.setattr(limits, "applications", lambda: 10_000)
    row = answered(prod, more_nodes(prod, 2), solver=only_small)
    assert (row.state, "too many" in row.shortened) == ("done", True)


@pytest.mark.slow
def test_a_child_that_runs_out_of_time_is_killed(busy, monkeypatch):
    monkeypatch.setattr("queueadmin.workloads.replays.process.PATIENCE", 0)
    monkeypatch.setattr("queueadmin.workloads.replays.process.WATCH_SECONDS", 0.01)
    row = answered(busy, more_nodes(busy), solver=solve_in_child)
    assert (row.state, row.too_large) == ("failed", True)


@pytest.mark.slow
def test_a_child_that_runs_out_of_memory_says_so(busy, monkeypatch):
    monkeypatch.setattr(limits, "megabytes", lambda: 64)
    row = answered(busy, more_nodes(busy, 100_000), solver=solve_in_child)
    assert row.too_large
    assert "64 MB" in row.problem


def test_an_answer_lasts_longer_than_a_moment_with_other_nodes(busy):
    question = more_nodes(busy)
    Calculation.objects.filter(pk=answered(busy, question).pk).update(basis="other nodes")
    assert not stored.ask(busy.cluster, question, by=None).unfinished
    with clock.shifted(stored.BASIS_LIFE + timedelta(seconds=1)):
        assert stored.ask(busy.cluster, question, by=None).unfinished


def test_a_renewal_waits_for_those_who_have_no_answer_yet(busy, people):
    answered(busy, more_nodes(busy, 1))
    with hours_later(25):
        renewal = stored.ask(busy.cluster, more_nodes(busy, 1), by=None)
        asked = stored.ask(busy.cluster, more_nodes(busy, 2), by=people["viewer"])
        assert [runner.take_next(), runner.take_next()] == [asked, renewal]


@pytest.mark.slow
def test_a_child_that_reports_nothing_ends_with_its_killed_worker():
    command = "[sys.executable, '-m', 'queueadmin.workloads.replays.child', '60', '2000', str(os.getpid())]"
    worker = f"import os, subprocess, sys; subprocess.Popen({command}); os.kill(os.getpid(), 9)"
    with subprocess.Popen([sys.executable, "-c", worker], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        # The child has the same pipes. It waits for its task on one, and the other ends when it does.
        assert select.select([process.stdout], [], [], 60)[0]
        assert process.stdout.read() == b""
