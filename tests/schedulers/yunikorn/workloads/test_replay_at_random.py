"""Random jobs under random configs that follow each other."""

import random

import pytest

from queueadmin.core.parts.replaying import Replaying
from queueadmin.core.snapshot import Environment, Node
from queueadmin.core.units import GB
from queueadmin.core.workloads.recording import Size
from queueadmin.core.workloads.replay.jobs import ConfigFrom, Job, Tasks
from queueadmin.schedulers.yunikorn.scheduler import YuniKorn
from tests.schedulers.yunikorn.workloads.replay_scenes import config, limit, queue

CORES = 12
CLUSTER = Environment(tuple(Node(name, {"memory": 64 * GB, "vcore": 4000}) for name in "abc"))


def some_config(chance):
    def leaf(name):
        properties = {"application.sort.policy": chance.choice(("fifo", "fifo", "fair")), "preemption.delay": "5s"}
        limits = chance.choice(({}, limit("users", "*", 4), limit("groups", "staff", maxapplications=2)))
        bounds = {"most": chance.choice((0, 6)), "least": chance.choice((0, 2, 4))}
        return queue(name, properties=properties, maxapplications=chance.choice((0, 3)), **bounds, **limits)

    parent = queue("p", leaf("b"), leaf("c"), most=chance.choice((0, 8)), least=chance.choice((0, 8)))
    return config(leaf("a"), parent, nodesortpolicy={"type": chance.choice(("fair", "binpacking"))}).encode()


def some_job(chance, submitted):
    def tasks():
        size, seconds = Size(1024, chance.randint(1, 3)), chance.choice((0, 20, 70.5, 300))
        return Tasks(chance.randint(1, 4), size, seconds, chance.choice((0, 9)), elastic=chance.random() < 0.2)

    stages = tuple(tuple(tasks() for _ in range(chance.randint(1, 2))) for _ in range(chance.randint(1, 2)))
    return Job(
        id=str(submitted),
        user=chance.choice(("ann", "bob")),
        groups=("staff",),
        queue=chance.choice(("root.a", "root.p.b", "root.p.c", "root.p.new")),
        submitted=submitted,
        master=chance.choice((None, Size(512, 0.01))),
        stages=stages,
        until=submitted + 200 if chance.random() < 0.1 else None,
        priority=chance.choice((0, 0, 5)),
        gang=[(stages[0][0].count, stages[0][0].size)] if chance.random() < 0.2 else None,
    )


@pytest.mark.parametrize("seed", range(12))
def test_every_job_ends_within_the_cluster_and_the_same_each_time(seed):
    chance, scheduler = random.Random(seed), YuniKorn(YuniKorn.versions[seed % 2])
    configs = [ConfigFrom(since, scheduler.read(some_config(chance))) for since in (0, 200, 500)]
    jobs = [some_job(chance, submitted) for submitted in range(0, 600, 30)]
    results = Replaying.of(scheduler).run(jobs, configs, CLUSTER, poll_seconds=30)
    assert results == Replaying.of(scheduler).run(jobs, configs, CLUSTER, poll_seconds=30)
    assert [each.rejected or each.finished is not None for each in results] == [True] * len(jobs)
    held = {}
    for sample in (sample for each in results for sample in each.samples):
        held[sample.at] = held.get(sample.at, 0) + sample.held_vcores
    assert 0 < max(held.values()) <= CORES + 1e-9
