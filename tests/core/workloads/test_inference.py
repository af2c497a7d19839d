import pytest

from queueadmin.core.workloads.recording import Outcome, Period, RecordedApplication, Recording, Sample, Size
from queueadmin.core.workloads.replay.inference import infer_job

MASTER = Size(1024, 1)


def infer(seen, *, finished, start=0, task_seconds=None, **more):
    """`seen` has the time of a poll, and the tasks of 2 GB that were held and asked for."""
    samples = [
        Sample(at, 1024 + held * 2048, 1 + held, 1 + held, asked * 2048, asked, asked) for at, held, asked in seen
    ]
    more = {"submitted": 0, "started": 0, "master": MASTER} | more
    application = RecordedApplication(id="a", user="ann", queue="root.etl", finished=finished, samples=samples, **more)
    if task_seconds:
        application.memory_seconds = 1024 * (finished - application.submitted) + 2048 * task_seconds
    return infer_job(application, Recording(applications=[], period=Period(start, 1000), poll_seconds=30), MASTER)


def stages(job):
    return [(each.count, round(each.seconds)) for (each,) in job.stages]


def test_tasks_that_ran_in_waves_are_one_stage():
    waves = [(at, 10, 20 - 10 * (at // 90)) for at in range(15, 270, 30)]
    job = infer(waves, finished=270)
    assert (stages(job), job.stages[0][0].size, job.stages[0][0].elastic) == ([(30, 90)], Size(2048, 1), False)


@pytest.mark.parametrize("second", [3, 20])
def test_more_or_fewer_containers_begin_a_stage(second):
    job = infer([(15, 8, 0), (75, 8, 0), (105, second, 0), (195, second, 0)], finished=210)
    assert stages(job) == [(8, 90), (second, 120)]


def test_equal_samples_may_be_left_out():
    every = [(at, 4, 4 * (at < 300)) for at in range(15, 600, 30)]
    ends = [each for each in every if each[0] in (15, 285, 315, 585)]
    assert infer(ends, finished=600) == infer(every, finished=600)


def test_time_with_only_a_master_is_kept():
    job = infer([(15, 0, 0), (45, 5, 0), (75, 0, 0)], finished=100)
    assert (job.stages[0][0].delay, stages(job), job.tail) == (30, [(5, 30)], 40)


def test_a_job_that_ended_while_it_asked_for_more_is_elastic():
    (tasks,) = infer([(15, 10, 40), (585, 10, 40)], finished=600).stages[0]
    assert (tasks.count, tasks.seconds, tasks.elastic) == (50, 120, True)


def test_one_sight_of_a_large_request_adds_no_work():
    (tasks,) = infer([(15, 10, 990)], finished=30, task_seconds=300).stages[0]
    assert (tasks.count * tasks.seconds, tasks.elastic) == (300, True)


def test_the_total_corrects_what_the_polls_saw():
    assert stages(infer([(15, 10, 10), (75, 10, 10), (105, 10, 0)], finished=180, task_seconds=1600)) == [(20, 80)]


def test_preempted_work_is_not_counted_as_needed():
    seen = [(15, 10, 10), (75, 10, 10), (105, 10, 0)]
    assert stages(infer(seen, finished=180, preempted_containers=10)) == [(20, 75)]


def test_a_job_that_no_poll_saw_keeps_its_length_and_its_total():
    job = infer([], finished=20, task_seconds=60, master=None, started=None)
    (tasks,) = job.stages[0]
    assert (job.master, job.shortest, tasks.count * tasks.seconds * tasks.size.memory_mb) == (MASTER, 20, 60 * 2048)


def test_only_the_part_in_the_period_is_replayed():
    job = infer([(15, 9, 0), (75, 9, 0), (105, 2, 0), (285, 2, 0)], finished=300, start=100, task_seconds=1230)
    assert (job.submitted, job.started, stages(job)) == (100, 0, [(2, 200)])


def test_a_service_runs_until_it_is_killed():
    job = infer([(415, 3, 0), (585, 3, 0)], started=400, finished=600, outcome=Outcome.KILLED)
    assert (job.until, job.shortest) == (600, 600)


def test_a_failed_job_ends_by_itself():
    assert infer([(15, 3, 0)], finished=40, outcome=Outcome.FAILED).until is None


def test_an_unfinished_job_ends_with_the_period():
    job = infer([(15, 3, 0), (985, 3, 0)], finished=None)
    assert (job.until, stages(job)) == (1000, [(3, 1000)])
