"""Small jobs and clusters for the tests of replays."""

from queueadmin.core.snapshot import Environment, Node
from queueadmin.core.units import GB
from queueadmin.core.workloads.recording import Period, Size
from queueadmin.core.workloads.replay.jobs import ConfigFrom, Job, Tasks
from queueadmin.core.workloads.replay.record import record
from queueadmin.schedulers.yarn.scheduler import Yarn
from tests.schedulers.yarn.texts import TWO_QUEUES, document

YARN = Yarn("3.4.2")
OPEN = TWO_QUEUES | {"user-limit-factor": "10", "maximum-am-resource-percent": "0.5"}
"""root.etl has 60% and root.adhoc 40%. Nothing but the size of the cluster holds a job back."""
TIGHT = OPEN | {"root.etl.maximum-capacity": "60", "root.etl.user-limit-factor": "0.2"}
"""One user gets 13 GB of root.etl."""


def cluster(count=5, site=None, *more):
    """Each node has 20 GB and 20 cores."""
    nodes = [Node(f"node{number}", {"memory": 20 * GB, "vcore": 20_000}) for number in range(count)]
    return Environment((*nodes, *more), site or {})


def job(tasks=1, seconds=100, *, at=0, queue="root.etl", user="ann", gb=1, cores=1, elastic=False, **more):
    """Its master has 1 GB."""
    stages = ((Tasks(tasks, Size(gb * 1024, cores), seconds, elastic=elastic),),)
    more = {"master": Size(1024, 1), "stages": stages} | more
    return Job(id=f"{user}-{at}", user=user, queue=queue, submitted=at, **more)


def usual_hour():
    """Under TIGHT, each of ann's 6 jobs takes 400 s, and could take 100 s. bob's 12 jobs take 60 s."""
    large = [job(48, at=at) for at in range(0, 3600, 600)]
    small = [job(10, 60, at=at, queue="root.adhoc", user="bob") for at in range(10, 3600, 300)]
    return sorted([*large, *small], key=lambda each: each.submitted)


def recorded(jobs=None, settings=TIGHT, environment=None, end=3600, poll_seconds=30):
    configs = [ConfigFrom(0, document(settings))]
    return record(YARN, jobs or usual_hour(), configs, environment or cluster(), Period(0, end), poll_seconds)
