"""Seeded mixtures of all that the model has, with a refresh in the middle."""

import random
from collections import Counter

import msgspec
import pytest

from queueadmin.core.snapshot import Node
from queueadmin.core.units import GB
from queueadmin.core.workloads.recording import Outcome, Period, Size
from queueadmin.core.workloads.replay.jobs import ConfigFrom, Tasks
from queueadmin.core.workloads.replay.predict import predict
from queueadmin.core.workloads.replay.prediction import Prediction
from queueadmin.core.workloads.replay.record import record
from queueadmin.schedulers.yarn.reporting import PREEMPTION
from queueadmin.schedulers.yarn.tree import DOMINANT_CALCULATOR
from tests.schedulers.yarn.texts import document
from tests.schedulers.yarn.workloads.replays import YARN, cluster, job

QUEUES = ("root.a.x", "root.a.y", "root.b", "root.v1.u1", "root.v1.u2", "root.v1.u3", "root.v2.u1", "root.v2.team.u2")
SETTINGS = {
    "root.queues": "a,b,v1,v2",
    "root.a.queues": "x,y",
    "root.v1.auto-create-child-queue.enabled": "true",
    "root.v1.leaf-queue-template.capacity": "50",
    "root.v2.auto-queue-creation-v2.enabled": "true",
    **{f"root.{name}.capacity": "25" for name in ("a", "b", "v1", "v2")},
    **{f"root.a.{name}.capacity": "50" for name in "xy"},
    **{f"{path}.accessible-node-labels.fast.capacity": "100" for path in ("root", "root.b")},
}
CHOICES = {
    "user-limit-factor": ("1", "4", "-1"),
    "minimum-user-limit-percent": ("100", "25"),
    "root.a.maximum-capacity": ("40", "100"),
    "root.a.max-parallel-apps": ("2", "99"),
    "root.b.ordering-policy": ("fifo", "fair"),
    "root.b.user-settings.ann.weight": ("0.5", "1"),
    "root.a.y.state": ("RUNNING", "RUNNING", "STOPPED"),
    "root.ordering-policy": ("utilization", "priority-utilization"),
    "root.b.priority": ("0", "1"),
}


def random_job(rng):
    at, queue = rng.uniform(0, 3000), rng.choice(QUEUES)
    sizes = [Size(rng.choice((1024, 3072, 11_264)), rng.choice((1, 3))) for _ in range(3)]
    tasks = [
        Tasks(rng.randint(1, 12), size, rng.uniform(0, 90), rng.choice((0, 9)), rng.random() < 0.3) for size in sizes
    ]
    more = {"stages": rng.choice(((), (tasks[:2], tasks[2:]), (tasks[:1],))), "priority": rng.choice((0, 1))}
    more |= {"label": rng.choice(("", "fast")) if queue == "root.b" else "", "until": rng.choice((None, None, at + 99))}
    return job(at=at, queue=queue, user=rng.choice(("ann", "bob", "cy")), **more)


@pytest.mark.parametrize("seed", range(8))
def test_no_poll_sees_more_than_the_nodes_have_and_the_recording_can_be_replayed(seed):
    rng = random.Random(seed)
    general = SETTINGS | ({"resource-calculator": DOMINANT_CALCULATOR} if seed % 2 else {})
    first, second = (document(general | {key: rng.choice(each) for key, each in CHOICES.items()}) for _ in range(2))
    ran = [ConfigFrom(0, first), ConfigFrom(1500, second)]
    labelled = Node("f", {"memory": 20 * GB, "vcore": 20_000}, "fast")
    environment = cluster(5, {PREEMPTION: rng.choice(("true", "false"))}, labelled)
    jobs = sorted((random_job(rng) for _ in range(80)), key=lambda each: each.submitted)
    recording = record(YARN, jobs, ran, environment, Period(200, 3600), 30)
    held = Counter()
    for each in recording.applications:
        held.update({(each.label, sample.at): sample.held_mb for sample in each.samples})
    assert all(amount <= (20 if label else 100) * 1024 for (label, _), amount in held.items())
    assert sum(each.outcome is Outcome.FINISHED for each in recording.applications) > 20
    prediction = predict(YARN, recording, ran=ran, live=second, proposed=first, environment=environment)
    assert msgspec.json.decode(msgspec.json.encode(prediction), type=Prediction) == prediction
    assert not prediction.withheld
