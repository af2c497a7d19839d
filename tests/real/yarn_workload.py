"""Asks the real Capacity Scheduler which containers it gives to applications. Needs Java 17 and Maven."""

import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from queueadmin.core.units import MB
from tests.real import yarn_judge
from tests.real.yarn import xml

SITE = yarn_judge.BASE_SITE | {
    "hadoop.security.group.mapping": "org.apache.hadoop.security.NullGroupsMapping",
    "yarn.acl.enable": "false",
    "yarn.scheduler.capacity.schedule-asynchronously.enable": "false",
}


class Job(NamedTuple):
    user: str
    queue: str
    tasks: int = 10_000
    """How many it asks for."""
    master: tuple[int, int] = (1024, 1)
    task: tuple[int, int] = (1024, 1)
    label: str | None = ""
    """None leaves it to the queue's default label."""
    extra: dict | None = None
    """Further resources of each task."""
    lifetime: int | None = None


class Outcome(NamedTuple):
    state: str
    """rejected, waiting, running or killed."""
    tasks: int
    expires: bool
    priority: int = 0
    preempted: int = 0
    lifetime: int = 0


class Workload:
    """The steps of Workload.java. Each gives the outcome of all jobs so far."""

    def __init__(self, exchange):
        self.exchange = exchange

    def start(self, config, nodes, **more):
        sizes = [
            {"label": node.label, "memory": node.capacity["memory"] // MB, "vcores": node.capacity["vcore"] // 1000}
            | {"extra": {name: amount for name, amount in node.capacity.items() if name not in ("memory", "vcore")}}
            for node in nodes
        ]
        return self._ask(config=config.decode(), nodes=sizes, **more)

    def refresh(self, config):
        return self._ask(config=config.decode())

    def submit(self, *jobs, alone=False, in_turn=False):
        return self._ask(jobs=[job._asdict() for job in jobs], alone=alone, in_turn=in_turn)

    def preempt(self):
        return self._ask(preempt=True)

    def expire(self):
        """Wait until a job reaches the end of its lifetime."""
        return self._ask(expire=True)

    def refusal(self, size):
        """Why the first job's master may not ask for a task of this size, or None. Once for each job."""
        return self.exchange({"ask": size})["refusal"]

    def replay(self, jobs, poll_seconds=0, refresh=None):
        """Run jobs to their end in simulated time, as Replay.java describes. None if a master was preempted.

        `refresh` is a time, and the config that is loaded then.
        """
        request = {"replay": {"jobs": jobs, "poll": poll_seconds, "refresh": refresh and refresh[0]}}
        answer = self.exchange(request | ({"config": refresh[1].decode()} if refresh else {}))
        if "a master was preempted" in (answer["error"] or ""):
            return None
        assert answer["error"] is None, answer["error"]
        return answer["applications"]

    def victims(self):
        """How many containers one round of the preemption monitor chooses."""
        return self.exchange({"victims": True})["victims"]

    def may_kill(self, user):
        return self.exchange({"killer": user})["allowed"]

    def _ask(self, **request):
        answer = self.exchange(request)
        assert answer["error"] is None, answer["error"]
        return [Outcome(**job) for job in answer["jobs"]]


class WorkloadProcess(yarn_judge.Judge):
    """One JVM with one yarn-site.xml. Use it in a `with` statement."""

    def __init__(self, version, site, options=yarn_judge.JAVA_OPTIONS):
        self._folder = tempfile.TemporaryDirectory()
        Path(self._folder.name, "yarn-site.xml").write_bytes(xml(SITE | site))
        command = ["java", *options, "-cp", yarn_judge.build(version), "Workload", self._folder.name]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")
