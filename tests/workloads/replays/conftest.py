import pytest

from tests.workloads.replays.busy import busy_cluster


@pytest.fixture
def busy(simulate):
    return busy_cluster(simulate)
