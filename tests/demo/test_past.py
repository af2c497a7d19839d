from datetime import timedelta

import pytest

from queueadmin import clock
from queueadmin.changes import replays
from queueadmin.changes.models import Change
from queueadmin.clusters import inventory
from queueadmin.clusters.models import Cluster
from queueadmin.core.document import QueueId
from queueadmin.core.operations import SetValue
from queueadmin.core.workloads.causes import CauseCode
from queueadmin.demo import past
from queueadmin.demo.habits import DAY
from queueadmin.demo.seed import seed
from queueadmin.demo.story import FIXES
from queueadmin.demo.team_lead import ask_once
from queueadmin.requests.models import Request
from queueadmin.workloads import applications, queries
from queueadmin.workloads.now import waiting_now
from queueadmin.workloads.record import loaded_config, record
from queueadmin.workloads.replays.runner import run_waiting
from queueadmin.workloads.simulating import announce, is_simulating
from queueadmin.workloads.usage.periods import choose_period
from queueadmin.workloads.usage.table import UsageTable

DAYS = 7
STORIES = {
    "demo-yarn": (QueueId("", "root.analytics.reports"), CauseCode.USER_LIMIT, "root.analytics.bi"),
    "demo-yunikorn": (QueueId("default", "root.sandbox"), CauseCode.CEILING, "root.tenants"),
}


@pytest.mark.slow
def test_the_demo_has_a_starved_team_an_oversized_queue_and_a_change_that_helps(db, settings, tmp_path):
    settings.HOME, settings.OPTIONAL_CLUSTER_FILES = tmp_path, [tmp_path / "demo" / "clusters.toml"]
    seed(with_past=True)
    assert past.is_missing(DAYS)
    past.fill(DAYS)
    assert not past.is_missing(DAYS)
    for scene in FIXES:
        cluster, (starved, cause, oversized) = Cluster.objects.get(name=scene.cluster), STORIES[scene.cluster]
        found = UsageTable(cluster, choose_period(clock.now().tzinfo, "week"), "memory", "*", "").highlights
        assert (found.waits_most.queue, found.waits_most.main_cause) == (starved.path, cause)
        assert found.oversized.queue == oversized
        assert {each.code for each in waiting_now(cluster)[starved].causes} == {cause}
        question = replays.question_of(Change.objects.get(title=scene.title))
        replays.ask_for(cluster, *question.configs())
        run_waiting()
        prediction = replays.stored_prediction(cluster, *question.configs())
        assert prediction.summary.startswith(f"{starved.path}'s jobs would have finished in")
        assert (prediction.match.quality, prediction.losers) == ("good", [])

    for _ in range(2):
        ask_once()
    assert "root.analytics.bi needed none of this capacity" in Request.objects.get(stage="in_review").choice

    cluster = Cluster.objects.get(name="demo-yarn")
    with clock.shifted(timedelta(days=2)):
        assert past.is_missing(DAYS)
        past.fill(DAYS)
        week = queries.last(DAYS * DAY)
        assert queries.gaps(cluster, week) == ()
        assert queries.total(cluster, QueueId("", "root"), week).seen == pytest.approx(DAYS * DAY, abs=3700)
        ids = [each.id for each in applications.stream(cluster, week)]
        assert len(ids) == len(set(ids)) > 1000

        connector = inventory.connector_for(cluster)
        fix = SetValue(queue="root.analytics.reports", key="user-limit-factor", value="3")
        connector.file.write_bytes(fix(loaded_config(cluster)).data)
        connector.refresh()
        record(cluster.pk)
        assert waiting_now(cluster) == {}


def test_the_pages_know_of_the_simulation_only_while_its_process_lives(settings, tmp_path):
    settings.HOME, cluster = tmp_path, Cluster(connector="simulated")
    (tmp_path / "demo").mkdir()
    with announce():
        assert is_simulating(cluster)
        assert not is_simulating(Cluster(connector="kubernetes"))
    assert not is_simulating(cluster)
