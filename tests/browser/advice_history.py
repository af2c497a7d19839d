"""Some hours in which root.analytics.adhoc waits, in place of whatever the demo's YARN cluster has recorded."""

from types import SimpleNamespace

from django.apps import apps
from django.db import transaction

from queueadmin import clock
from queueadmin.clusters.models import Cluster
from queueadmin.core.workloads.recording import Period
from tests.browser.person import YARN
from tests.workloads.replays.busy import HOUR, run_jobs

LOAD = {
    "root.analytics.adhoc": (("analyst1", "analyst2"), 300, 200),
    "root.analytics.bi": (("dashboards",), 6, 100),
    "root.etl.nightly": (("nightly-etl",), 20, 300),
    "root.ml": (("trainer1",), 10, 400),
}


@transaction.atomic
def fill():
    cluster, now = Cluster.objects.get(name=YARN), clock.now().timestamp()
    for model in apps.get_app_config("workloads").get_models():
        model.objects.filter(cluster=cluster).delete()
    run_jobs(SimpleNamespace(cluster=cluster), Period(now - 8 * HOUR, now), load=LOAD)
