"""A small cluster with a recorded past, in which root.etl waits at its ceiling."""

import random
from datetime import timedelta

from queueadmin import clock
from queueadmin.core.workloads.recording import Period, Size
from queueadmin.core.workloads.replay.jobs import ConfigFrom, Job, Tasks
from queueadmin.core.workloads.replay.record import record
from queueadmin.workloads.history import store_history
from queueadmin.workloads.replays.inputs import configs_run
from tests.real.yarn import scheduler_xml
from tests.shortcuts import put

HOUR, DAY = 3600, 86_400
CONFIG = scheduler_xml(
    {
        "root.queues": "etl,bi,ml",
        "root.etl.capacity": 20,
        "root.etl.maximum-capacity": 25,
        "root.etl.user-limit-factor": 5,
        "root.bi.capacity": 50,
        "root.bi.user-limit-factor": 2,
        "root.ml.capacity": 30,
    }
)
HELP_ETL = put("root.etl", "maximum-capacity", "100")
HURT_BI = put("root.bi", "user-limit-factor", "0.1")
LOAD = {"root.etl": (("airflow", "dbt"), 30, 300), "root.bi": (("analyst", "reports", "looker"), 12, 200)}
"""By queue: its users, and the number and seconds of each job's tasks."""


def busy_cluster(simulate, hours=6, ago=0, **options):
    """Its history ends `ago` hours before now."""
    with clock.shifted(timedelta(hours=-hours - ago)):
        prod = simulate(CONFIG, nodes=4, node_memory_gb=64, **options)
    end = clock.now().timestamp() - ago * HOUR
    run_jobs(prod, Period(end - hours * HOUR, end))
    return prod


def run_jobs(prod, period, every=1200, load=LOAD, partition=""):
    """Under the configs that the cluster had in that period."""
    rng, jobs = random.Random(1), []
    for queue, (users, count, seconds) in load.items():
        for at in range(int(period.start) + 1, int(period.end) - 2 * every, every):
            tasks = Tasks(rng.randint(count // 2, count), Size(8192, 1), rng.uniform(0.7, 1.3) * seconds)
            named = {"id": f"{queue}-{at}", "user": rng.choice(users), "queue": queue, "partition": partition}
            jobs.append(Job(**named, submitted=at + rng.random() * every, master=Size(1024, 1), stages=((tasks,),)))
    cluster = prod.cluster
    configs = [ConfigFrom(since, cluster.document(checksum)) for since, checksum in configs_run(cluster, period)]
    jobs.sort(key=lambda job: job.submitted)
    recording = record(cluster.scheduler, jobs, configs, cluster.environment, period, 15)
    recording.poll_seconds = 900  # Of the hourly figures, which are the slow part.
    store_history(cluster, recording)
