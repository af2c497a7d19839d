"""Runs a case on the real core, and gives the recording that polls would have made of it."""

import json
import subprocess
from collections import Counter, defaultdict
from statistics import mean

from queueadmin.core.units import MB
from queueadmin.core.workloads.recording import Outcome, Period, Pod, RecordedApplication, Recording, Sample, Size
from tests.real.yunikorn_judge import program

POLL_SECONDS = 30


def run(version, case, config):
    """For each application: its `queue`, why it was `rejected`, when it `finished`, and its `pods`."""
    nodes = [
        {"memory": node["memory_mb"] * MB, "vcore": node["vcores"] * 1000, "pods": 110, **node.get("resources", {})}
        for node in case["cluster"]["nodes"]
    ]
    request = json.dumps({"config": config, "nodes": nodes, "applications": case["workload"]})
    done = subprocess.run([program(version)], input=request.encode(), stdout=subprocess.PIPE, check=True)
    [outcome] = json.loads(done.stdout)
    if outcome["error"]:
        raise ValueError(outcome["error"])
    return outcome["applications"]


def results(case, ran):
    """By the queue that an application names, wherever it ran."""
    by_queue = defaultdict(list)
    for application, report in zip(case["workload"], ran, strict=True):
        by_queue[application["queue"]].append((application["submitted"], report))
    return {queue: _figures(reports) for queue, reports in sorted(by_queue.items())}


def _figures(reports):
    done = [(submitted, report) for submitted, report in reports if report["finished"] is not None]
    rejected = sum(bool(report["rejected"]) for _, report in reports)
    return {
        "applications": len(reports),
        "rejected": rejected,
        "never_finished": len(reports) - len(done) - rejected,
        "preempted": sum(pod["preempted"] for _, report in reports for pod in report["pods"] or ()),
        "mean_wait_seconds": mean([_started(report) - submitted for submitted, report in done] or [0]),
        "mean_total_seconds": mean([report["finished"] - submitted for submitted, report in done] or [0]),
    }


def _started(report):
    real = (pod["started"] for pod in report["pods"] or () if not pod["placeholder"])
    return min((each for each in real if each is not None), default=None)


def recording(case, ran, *, pods=True):
    """Without `pods`, it has only what every scheduler's recording has: samples and totals."""
    last = max(pod["ended"] or pod["asked"] for report in ran for pod in report["pods"] or ())
    end = last + POLL_SECONDS - last % POLL_SECONDS
    gaps = tuple(Period(*gap) for gap in case["missed"])
    polls = [at for at in range(0, end + 1, POLL_SECONDS) if not any(gap.start <= at <= gap.end for gap in gaps)]
    applications = [_application(*pair, polls, pods) for pair in zip(case["workload"], ran, strict=True)]
    # The core's events outlast a few missed polls, so the pods have no gaps.
    return Recording(
        applications=applications, period=Period(0, end), poll_seconds=POLL_SECONDS, gaps=() if pods else gaps
    )


def size_of(amounts):
    other = {name: amount for name, amount in amounts.items() if name not in ("memory", "vcore")}
    return Size(amounts.get("memory", 0) / MB, amounts.get("vcore", 0) / 1000, other or None)


def _application(given, report, polls, with_pods):
    pods, finished = report["pods"] or [], report["finished"]
    used = Counter()
    for pod in (pod for pod in pods if pod["started"] is not None):
        ended = polls[-1] if pod["ended"] is None else pod["ended"]
        used.update({name: amount * (ended - pod["started"]) for name, amount in pod["size"].items()})
    total = size_of(used)
    seen = [at for at in polls if pods and given["submitted"] <= at and (finished is None or at < finished)]
    members = Counter(json.dumps(pod["size"]) for pod in pods if pod["placeholder"])
    return RecordedApplication(
        id=given["id"],
        user=given["user"],
        queue=report["queue"] or given["queue"],
        partition="default",
        submitted=given["submitted"],
        started=_started(report),
        finished=given["submitted"] if report["rejected"] else finished,
        outcome=Outcome.REJECTED if report["rejected"] else None if finished is None else Outcome.FINISHED,
        memory_seconds=total.memory_mb,
        vcore_seconds=total.vcores,
        other_seconds=total.other,
        preempted_containers=sum(pod["preempted"] for pod in pods),
        samples=[_sample(pods, at) for at in seen],
        priority=given.get("priority", 0),
        groups=tuple(given["groups"]),
        asked_queue=given["queue"],
        namespace=given["tags"]["namespace"],
        gang=[(count, size_of(json.loads(size))) for size, count in members.items()] or None,
        pods=_pods(pods) if with_pods else None,
    )


def _pods(pods):
    keys = ("asked", "started", "ended", "placeholder", "preempted")
    equal = Counter((json.dumps(pod["size"]), *map(pod.get, keys)) for pod in pods)
    return [Pod(size_of(json.loads(size)), *rest[:3], count, *rest[3:]) for (size, *rest), count in equal.items()]


def _sample(pods, at):
    present = [pod for pod in pods if pod["asked"] <= at and (pod["ended"] is None or at < pod["ended"])]
    held = [pod["size"] for pod in present if pod["started"] is not None and pod["started"] <= at]
    asked = [pod["size"] for pod in present if pod["started"] is None or at < pod["started"]]
    has, wants = (size_of(sum(map(Counter, sizes), Counter())) for sizes in (held, asked))
    return Sample(
        at, has.memory_mb, has.vcores, len(held), wants.memory_mb, wants.vcores, len(asked), has.other, wants.other
    )
