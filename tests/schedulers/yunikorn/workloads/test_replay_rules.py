"""The replay and the real core must both give the times of each scene."""

import json

import pytest

from queueadmin.cli.nodes_file import read_nodes
from queueadmin.core.parts.replaying import Replaying
from queueadmin.core.snapshot import Environment
from queueadmin.core.workloads.replay.jobs import ConfigFrom, Job, Tasks
from queueadmin.schedulers.yunikorn.scheduler import YuniKorn
from tests.differential.yunikorn_workloads import judge
from tests.schedulers.yunikorn.workloads.replay_scenes import NEVER, REJECTED, SCENES

pytestmark = [pytest.mark.parametrize("version", YuniKorn.versions), pytest.mark.parametrize("name", SCENES)]


def expected(scene, version, seconds):
    ends = scene.ends[version] if isinstance(scene.ends, dict) else scene.ends
    return [end if isinstance(end, str) else pytest.approx(end, abs=seconds) for end in ends]


def job(number, given):
    [stage] = given["stages"]
    tasks = Tasks(len(stage["seconds"]), judge.size_of(stage["size"]), stage["seconds"][0])
    return Job(
        id=str(number),
        user=given["user"],
        groups=tuple(given["groups"]),
        queue=given["queue"],
        submitted=given["submitted"],
        stages=((tasks,),),
        priority=given.get("priority", 0),
        gang=[(tasks.count, tasks.size)] if given.get("gang") else None,
    )


def test_the_replay(name, version):
    scene, scheduler = SCENES[name], YuniKorn(version)
    environment = Environment(read_nodes(json.dumps({"nodes": scene.nodes}).encode()))
    jobs = [job(*each) for each in enumerate(scene.workload)]
    results = Replaying.of(scheduler).run(jobs, [ConfigFrom(0, scheduler.read(scene.config.encode()))], environment)
    assert [REJECTED if each.rejected else each.finished or NEVER for each in results] == expected(scene, version, 0)


@pytest.mark.real
def test_the_real_core(name, version):
    """A preempted pod takes two seconds to stop there."""
    scene = SCENES[name]
    workload = [{"id": str(number), **each} for number, each in enumerate(scene.workload)]
    ran = judge.run(version, {"cluster": {"nodes": scene.nodes}, "workload": workload}, scene.config)
    ends = [REJECTED if each["rejected"] else each["finished"] or NEVER for each in ran]
    assert ends == expected(scene, version, 2)
