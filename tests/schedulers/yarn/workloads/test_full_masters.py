"""A check against a live cluster says where applications already wait for room for masters."""

from dataclasses import replace

import pytest

from queueadmin.core.snapshot import Environment
from queueadmin.schedulers.yarn.scheduler import Yarn
from tests.schedulers.yarn.helpers import MODERN, document
from tests.schedulers.yarn.limit_cases import BASE, ETL, OTHERS, THREE, running

SHARE = f"{ETL}.maximum-am-resource-percent"


def found(config, jobs, waiting):
    live = running(jobs).live
    *above, leaf = live.queues
    users = (replace(leaf.users[0], waiting=waiting), *leaf.users[1:])
    leaf = replace(leaf, work=replace(leaf.work, waiting=waiting), users=users)
    verdict = Yarn(MODERN).check(config, Environment.of(replace(live, queues=(*above, leaf))))
    return [finding for finding in verdict.findings if finding.code == "masters-full"]


@pytest.mark.parametrize(
    ("share", "jobs", "told"),
    [(0.03, OTHERS, "its masters is full: they use 3 GB, and may use 3 GB"), (0.15, THREE, "masters of ann")],
)
def test_a_full_room_is_a_warning_until_it_is_raised(share, jobs, told):
    config = document(BASE | {SHARE: share, f"{ETL}.user-limit-factor": 5 if jobs is OTHERS else 1})
    (finding,) = found(config, jobs, 2)
    assert told in finding.message
    assert finding.fingerprint == found(config, jobs, 5)[0].fingerprint
    assert not found(config, jobs, 0)
    assert not found(config.edit(finding.fix.edits), jobs, 2)
