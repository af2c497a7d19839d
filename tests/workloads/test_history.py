"""A stored recording reads back whole, for any period, and is deleted when it is old."""

import random
import uuid
import zlib
from datetime import timedelta
from importlib import import_module

import msgspec
import pytest

from queueadmin import clock
from queueadmin.core.document import QueueId
from queueadmin.core.units import GB
from queueadmin.core.workloads.figures import Figures, Use
from queueadmin.core.workloads.recording import Recording
from queueadmin.workloads import applications, memory_use, queries
from queueadmin.workloads.history import store_history
from queueadmin.workloads.models import Block, Chunk, Recorder
from queueadmin.workloads.retention import expire
from queueadmin.workloads.storage import blocks
from tests.archive.backups import make_backup, restored
from tests.workloads.polls import DAY, HOUR, T0, Polls, at_time, job, period, sample

ETL = QueueId("", "root.etl")


def ran(name, start, end, held, queue="root.etl"):
    application = job(name, queue, submitted=start, started=start, finished=end, gb_seconds=held * (end - start))
    application.samples = [sample(start + 1, held), sample(end, held)]
    return application


def store(poll, jobs, start, end, gaps=()):
    store_history(poll.cluster, Recording(applications=jobs, period=period(start, end), poll_seconds=HOUR, gaps=gaps))


@pytest.fixture
def poll(prod):
    return Polls(prod)


def test_any_period_has_the_sum_of_its_hours(poll, monkeypatch):
    monkeypatch.setattr(blocks, "QUEUES_IN_SHARD", 4)
    dice = random.Random(1)
    held = {hour: dice.randint(1, 99) for hour in range(-120, 0)}
    jobs = [ran(str(hour), hour * HOUR, (hour + 1) * HOUR, size) for hour, size in held.items()]
    store(poll, jobs[:50], -120 * HOUR, -70 * HOUR)
    store(poll, jobs[50:], -70 * HOUR, 0)
    for _ in range(12):
        first, last = sorted(dice.sample(range(-120, 9), 2))
        sizes = [held[hour] for hour in range(first, min(0, last))]
        within = period(first * HOUR, last * HOUR)
        merged = Figures()
        for point in queries.series(poll.cluster, ETL, within, hours=dice.choice(queries.STEPS)):
            merged.add(point.figures)
        total = queries.total(poll.cluster, ETL, within)
        for figures in (merged, total, queries.totals(poll.cluster, within).get(ETL, Figures())):
            assert (figures.seen, figures.submitted) == (len(sizes) * HOUR, len(sizes))
            assert figures.consumed("memory") == pytest.approx(sum(sizes) * HOUR * GB)
            assert figures.use("memory").peak == (max(sizes) * GB if sizes else None)


def test_a_period_of_any_length_is_made_of_few_blocks():
    assert max(len(blocks.cover(start, start + 400 * 24, 10**6)) for start in range(1536)) <= 30


def test_applications_come_back_by_period_and_subtree_with_their_gaps(poll):
    jobs = [ran(f"a{n}", n * 60, n * 60 + 90, 2, ("root.etl", "root.etl2")[n % 2]) for n in range(300)]
    store(poll, [*jobs, job("open", submitted=18_000, held=1)], 0, 6 * HOUR, gaps=(period(HOUR, 2 * HOUR),))
    assert poll.applications()[:-1] == jobs
    assert [each.id for each in poll.applications(600, 800, ETL)] == ["a10", "a12"]
    assert poll.applications(5 * HOUR + 100)[0].id == "open"
    assert applications.outline(poll.cluster, period(0, 6 * HOUR)).gaps == (period(HOUR, 2 * HOUR),)
    assert (poll.total().seen, poll.gb_seconds("root")) == (5 * HOUR, 300 * 180)


def test_an_application_in_two_periods_counts_once_and_the_time_between_periods_is_a_gap(poll):
    long = ran("a", 0, 4 * HOUR - 1, 1)
    store(poll, [long], 0, 2 * HOUR)
    store(poll, [long], 2 * HOUR, 4 * HOUR)
    store(poll, [], 5 * HOUR, 6 * HOUR)
    assert (poll.gb_seconds(), poll.total().submitted, poll.total().finished) == (4 * HOUR - 1, 1, 1)
    assert (len(poll.applications()), poll.gaps(until=6 * HOUR)) == (1, [(4 * HOUR, 5 * HOUR)])


@pytest.fixture
def aged(poll, settings):
    """Four days with an application each. Applications are kept for one, and figures for two."""
    settings.APPLICATION_DAYS, settings.USAGE_DAYS = 1, 2
    for day in range(-4, 0):
        store(poll, [ran(str(day), day * DAY, day * DAY + HOUR, 1)], day * DAY, day * DAY + 2 * HOUR)
    return poll


def test_old_data_is_deleted_and_is_a_gap_also_if_the_settings_grow(aged, settings):
    with at_time(-60):
        for _ in range(2):
            expire(aged.cluster.pk)
            assert (aged.total(start=-9 * DAY).submitted, Chunk.objects.count()) == (2, 1)
            assert not Block.objects.filter(start__lt=T0 / HOUR - 49).exists()
            settings.APPLICATION_DAYS = settings.USAGE_DAYS = 400
    assert aged.gaps(until=0, start=-9 * DAY)[0] == (-9 * DAY, -2 * DAY)


def test_a_clock_that_is_years_ahead_deletes_one_day(aged):
    with at_time(-DAY - 60):
        expire(aged.cluster.pk)
    with at_time(3000 * DAY):
        expire(aged.cluster.pk)
    assert aged.total(start=-9 * DAY).submitted == 2


def test_a_cluster_that_is_no_longer_polled_loses_its_unfinished_applications_too(poll, settings):
    poll(0, job(held=1))
    Recorder.objects.update(aged_until=Recorder.objects.get().at + timedelta(days=401))
    with at_time(402 * DAY):
        expire(poll.cluster.pk)
    assert (poll.applications(end=500 * DAY), poll.total().submitted) == ([], 0)


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_a_backup_has_it_all_and_the_next_poll_goes_on_from_it(poll):
    store(poll, [ran("old", -HOUR, -60, 1)], -2 * HOUR, 0, gaps=(period(-2 * HOUR, -HOUR),))
    poll(15, job(held=1, gb_seconds=15), job("b", finished=9, gb_seconds=4))
    before = poll.total(), poll.applications(), poll.gaps(until=15, start=-DAY)
    with restored(make_backup()):
        queries._closed_figures.cache_clear()
        assert (poll.total(), poll.applications(), poll.gaps(until=15, start=-DAY)) == before
        poll(30, job(held=1, gb_seconds=30), job("b", finished=9, gb_seconds=4))
        assert poll.gb_seconds(start=0) == 34


def test_a_sample_of_the_release_has_use_and_guarantee_but_no_peak_and_polls_add_to_it(poll):
    migration = import_module("queueadmin.workloads.migrations.0002_figures_from_samples")
    packed = migration.block([zlib.compress(msgspec.msgpack.encode({"": {"root.etl": (4096, 1024)}}))])
    Recorder.objects.create(cluster=poll.cluster, edition=str(uuid.uuid4())[:8], closed_until=T0 // HOUR + 1)
    for step in queries.STEPS:
        Block.objects.create(cluster=poll.cluster, hours=step, start=T0 // HOUR // step * step, shard=1, packed=packed)
    assert poll.total().use("memory") == Use(mean=GB, guarantee=4 * GB, borrowed=0, unused=3 * GB)
    assert poll.total().use("vcore") == Use()
    for at in (HOUR, HOUR + 15, 3 * HOUR):
        poll(at, job(submitted=HOUR, started=HOUR, held=2))
    points = memory_use.series(poll.cluster, ETL, clock.now() - timedelta(days=400))
    assert [(each.at.timestamp() - T0, each.used) for each in points] == [(0, GB), (HOUR, 2 * GB)]
    assert (poll.total().samples, poll.total().use("memory").peak) == (1, 2 * GB)
