"""Seeded workloads for the real Capacity Scheduler, on the kinds of config that `replay_cases` does not have.

A layout gives the jobs, the settings, and two versions of some further settings. Either can be the one that ran.
"""

import random

from queueadmin.core.snapshot import Node
from queueadmin.core.units import GB
from queueadmin.schedulers.yarn.tree import DOMINANT_CALCULATOR
from tests.differential.replay_cases import NODE_GB, Case, nodes_of, numbered, queue_jobs
from tests.real.yarn import scheduler_xml

SECONDS = 3600
NODES = 5
FLAT = {"root.queues": "etl,bi,ml", "root.etl.capacity": 40, "root.bi.capacity": 30, "root.ml.capacity": 30}


def _jobs(rng, loads):
    """`loads` has the part of the cluster's memory that each queue needs."""
    needs = {f"root.{name}": load * rng.uniform(0.85, 1.15) * NODES * NODE_GB for name, load in loads.items()}
    return [job for queue, need in needs.items() for job in queue_jobs(rng, queue, need, SECONDS, width=12)]


def _of_two_users(rng, jobs, queue):
    return [job | {"user": rng.choice(("ann", "bob"))} if job["queue"] == queue else job for job in jobs]


def weights(rng):
    settings = FLAT | {"root.bi.capacity": "4w", "root.ml.capacity": "3w"}
    change = [{"root.etl.capacity": weight} for weight in ("1w", "12w")]
    return _jobs(rng, {"etl": 0.4, "bi": 0.3, "ml": 0.2}), settings, change


def absolute(rng):
    def amount(gigabytes):
        return f"[memory={gigabytes * 1024},vcores={gigabytes // 2}]"

    settings = FLAT | {f"root.{name}.capacity": amount(80) for name in ("etl", "bi", "ml")}
    limit = rng.choice(("maximum-capacity", "capacity"))
    settings |= {"root.etl.user-limit-factor": 1} if limit == "capacity" else {}
    sizes = (30, 150) if limit == "capacity" else (100, 280)
    change = [{f"root.etl.{limit}": amount(size)} for size in sizes]
    return _jobs(rng, {"etl": 0.3, "bi": 0.2, "ml": 0.15}), settings, change


def nested(rng):
    settings = {"root.queues": "team,ml", "root.team.capacity": 40, "root.ml.capacity": 60}
    settings |= {"root.team.queues": "etl,bi", "root.team.etl.capacity": 70, "root.team.bi.capacity": 30}
    settings |= {"root.team.etl.maximum-capacity": rng.choice((80, 100))}
    change = [{"root.team.maximum-capacity": most} for most in (45, 100)]
    return _jobs(rng, {"team.etl": 0.25, "team.bi": 0.17, "ml": 0.25}), settings, change


def scarce_cores(rng):
    settings = FLAT | {"resource-calculator": DOMINANT_CALCULATOR}
    jobs = _jobs(rng, {"etl": 0.13, "bi": 0.07, "ml": 0.07})
    key, *values = rng.choice((("maximum-capacity", 40, 100), ("user-limit-factor", 0.4, 10)))
    return jobs, settings, [{f"root.etl.{key}": value} for value in values]


def user_weights(rng):
    settings = FLAT | {"root.etl.minimum-user-limit-percent": 25, "root.etl.user-limit-factor": 1}
    change = [{"root.etl.user-settings.ann.weight": weight} for weight in (0.4, 2)]
    return _of_two_users(rng, _jobs(rng, {"etl": 0.35, "bi": 0.2, "ml": 0.15}), "root.etl"), settings, change


def created(rng):
    creation = "root.own.auto-queue-creation-v2"
    settings = {"root.queues": "own,ml", "root.own.capacity": "1w", "root.ml.capacity": "1w"}
    settings |= {f"{creation}.enabled": "true", f"{creation}.leaf-template.maximum-am-resource-percent": 0.5}
    key, *values = rng.choice((("maximum-capacity", 20, 100), ("user-limit-factor", 0.5, 5)))
    change = [{f"{creation}.leaf-template.{key}": value} for value in values]
    return _jobs(rng, {"own.a": 0.2, "own.b": 0.15, "own.c": 0.04, "own.d": 0.03, "ml": 0.25}), settings, change


def created_in_percent(rng):
    template = "root.own.leaf-queue-template"
    settings = {"root.queues": "own,ml", "root.own.capacity": 60, "root.ml.capacity": 40}
    settings |= {"root.own.auto-create-child-queue.enabled": "true", f"{template}.capacity": rng.choice((25, 40))}
    change = [{f"{template}.user-limit-factor": factor} for factor in (0.6, 5)]
    return _jobs(rng, {"own.a": 0.2, "own.b": 0.15, "own.c": 0.08, "ml": 0.25}), settings, change


def refreshed(rng):
    """It has a third version, which ran first."""
    key, *values = rng.choice((("maximum-capacity", 40, 50, 100), ("max-parallel-apps", 4, 6, 50)))
    return _jobs(rng, {"etl": 0.42, "bi": 0.15, "ml": 0.15}), FLAT, [{f"root.etl.{key}": value} for value in values]


LAYOUTS = (weights, absolute, nested, scarce_cores, user_weights, created, created_in_percent, refreshed)


def layout_case(seed, number):
    rng, layout = random.Random(f"layout {seed} {number}"), LAYOUTS[number % len(LAYOUTS)]
    jobs, settings, change = layout(rng)
    leaves = sorted({job["queue"] for job in jobs if not job["queue"].startswith("root.own.")})
    common = {"maximum-am-resource-percent": 0.3} | {f"{leaf}.user-limit-factor": 10 for leaf in leaves}
    before, after, *earlier = (scheduler_xml(common | settings | each) for each in rng.sample(change, len(change)))
    nodes = nodes_of(NODES)
    if layout is scarce_cores:
        nodes = tuple(Node(node.name, {"memory": NODE_GB * GB, "vcore": 12_000}) for node in nodes)
    site = {
        "yarn.cluster.max-application-priority": "5",
        "yarn.resourcemanager.scheduler.monitor.enable": rng.choice(("true", "false", "false")),
    }
    name = f"{seed}-{number} {layout.__name__.replace('_', '-')}"
    return Case(name, nodes, site, before, after, numbered(jobs), 30, SECONDS, *earlier)
