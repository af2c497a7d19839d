"""A standing change on a real ResourceManager, with real workers."""

import pytest

from queueadmin.core.standing.transfer import Transfer
from tests.real.refresher import quick_refresh
from tests.real.yarn import ResourceManager
from tests.rollouts.separate_process import separate_process
from tests.rollouts.standing import scenario
from tests.shortcuts import CONFIG

pytestmark = pytest.mark.real


def test_the_shares_end_where_other_changes_put_them_although_a_worker_is_killed(tmp_path_factory):
    nightly = Transfer(queue="root.analytics", to="root.ml", amount="20.111%")
    with (
        ResourceManager(tmp_path_factory.mktemp("yarn"), CONFIG, node=False) as manager,
        quick_refresh(manager) as refresh,
        separate_process(tmp_path_factory.mktemp("home"), WORKER_THREADS=2) as call,
    ):
        table = manager.connector_table() | {"type": "FaultyYarnFile", "refresh_command": refresh}
        seen, rollouts, drifts = call(scenario.cycles, table, nightly)
        loaded = [manager.queues()[queue]["capacity"] for queue in scenario.QUEUES]
    assert seen == [
        ("24.889", "30", "40.111"),
        ("24.889", "28.663", "41.448"),  # Approved by day: 1.337 from etl to ml.
        ("45", "28.663", "21.337"),
        ("46.111", "28.663", "20.226"),  # Approved by night: 1.111 from ml to analytics.
        ("26", "28.663", "40.337"),
        ("46.111", "28.663", "20.226"),  # The killed reversal, finished by other workers.
        ("44.774", "30", "20.226"),
        ("24.663", "30", "40.337"),
        ("44.774", "30", "20.226"),
    ]
    assert loaded == pytest.approx([44.774, 30, 20.226], abs=1e-4)
    assert (rollouts, drifts) == (["live"] * 9, 0)
