"""What one config does: the live config, an earlier revision, or a change's."""

from datetime import timedelta
from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404

from queueadmin import clock
from queueadmin.api.serializers import analysis as serializers
from queueadmin.api.views.base import View, endpoint
from queueadmin.clusters.analysis.checks import check_config
from queueadmin.clusters.analysis.placement import try_user
from queueadmin.clusters.analysis.upgrade import compare_with
from queueadmin.clusters.history.download import config_file
from queueadmin.clusters.history.queries import blame, find_revision, revision_at
from queueadmin.clusters.history.queue_names import known_queues, refusing_bad_names
from queueadmin.clusters.models import Cluster, Revision
from queueadmin.clusters.uploads import refusing_bad_input
from queueadmin.core.comparison import CheckedConfig
from queueadmin.core.document import QueueId, Value
from queueadmin.core.parts.reports import Reports
from queueadmin.core.queue_names import resolve
from queueadmin.core.upgrade.summary import VersionComparisonJson, comparison_json
from queueadmin.schedulers.yunikorn.namespaces.part import Namespaces
from queueadmin.workloads.memory_use import series


class ConfigView(View):
    def chosen(self, cluster: Cluster) -> tuple[str, Revision]:
        """The checksum of the config that the query asks for, and its revision. For a change, that is the base."""
        query = self.query
        if query["change"]:
            version = get_object_or_404(cluster.changes, pk=query["change"]).version
            return version.checksum, version.base
        revision = revision_at(cluster, query["at"]) if query["at"] else find_revision(cluster, query["revision"])
        if revision is None:
            raise Http404("The cluster's history begins after that time.")
        return revision.checksum, revision

    def checked(self, cluster: Cluster) -> CheckedConfig:
        with refusing_bad_input():
            return check_config(cluster, self.chosen(cluster)[0], now=not (self.query["at"] or self.query["revision"]))


class File(ConfigView):
    @endpoint(query=serializers.FileQuery)
    def get(self, name: str) -> HttpResponse:
        """Download the config's exact bytes, or with `shape` the config in another format."""
        cluster = self.cluster()
        return config_file(cluster, self.chosen(cluster)[0], self.query["shape"])


class Queues(ConfigView):
    @endpoint(serializers.QueuesOut, query=serializers.ConfigQuery)
    def get(self, name: str) -> dict[str, Any]:
        """Get each queue's settings, effective shares and live use."""
        cluster = self.cluster()
        checked = self.checked(cluster)
        document, verdict = checked.document, checked.verdict
        live = checked.environment.live.by_id if checked.environment.live else {}
        namespaces = Namespaces.of(checked.scheduler)
        limits = namespaces.limits(document, checked.environment) if namespaces else {}
        settings: dict[QueueId, dict[str, Value]] = {}
        for address, setting in document.settings.items():
            settings.setdefault(address.owner, {})[address.key] = setting.value
        queues = [
            {
                "partition": queue.partition,
                "queue": queue.path or None,
                "configured": queue in document.queues,
                "settings": settings.get(queue, {}),
                "shares": verdict.shares.get(queue, {}),
                "stopped": queue in verdict.stopped,
                "live": live.get(queue),
                "namespaces": limits.get(queue, []),
            }
            for queue in {**document.queues, **{at: None for at, queue in live.items() if queue.dynamic}}
        ]
        return {
            "checksum": document.checksum,
            "observed_at": cluster.observed.at,
            "accepted": verdict.accepted,
            "findings": [finding.as_json() for finding in (*verdict.findings, *cluster.running_version.warnings())],
            "queues": queues,
            "namespaces_unknown": (namespaces and namespaces.unknown(cluster.observed.snapshot)) or None,
        }


class Place(ConfigView):
    @endpoint(serializers.PlacementOut, query=serializers.PlacementQuery)
    def get(self, name: str) -> dict[str, Any]:
        """Predict in which queue a user's job is placed, and whether it is accepted."""
        arguments = (self.query[key] for key in ("user", "group", "queue", "tag", "app_name", "partition"))
        job, placement = try_user(self.checked(self.cluster()), *arguments)
        return {**vars(placement), "groups": job.groups}


class Access(ConfigView):
    @endpoint(serializers.AccessOut, query=serializers.ConfigQuery)
    def get(self, name: str) -> dict[str, Any]:
        """Get who may submit to each queue and who may administer it. The ACLs of its parents count too."""
        checked = self.checked(self.cluster())
        queues = [{"id": queue, "access": access} for queue, access in checked.access().items()]
        return {"checksum": checked.document.checksum, "queues": queues}


class Upgrade(ConfigView):
    @endpoint(serializers.UpgradeOut, query=serializers.UpgradeQuery)
    def get(self, name: str) -> VersionComparisonJson:
        """Predict what another version of the scheduler would do with the config."""
        cluster = self.cluster()
        comparison = compare_with(self.checked(cluster), self.query["to"])
        draft = cluster.scheduler.decode(comparison.draft.data) if comparison.draft else ""
        answer = comparison_json(comparison, comparison.differences, draft)
        answer["caveats"][:0] = filter(None, [cluster.running_version.doubt])
        return answer


class SchedulerReports(ConfigView):
    @endpoint(query=serializers.ConfigQuery)
    def get(self, name: str) -> dict[str, list[dict[str, str]]]:
        """Get the reports that only this scheduler has, by name. Each is a list of rows, with a key for each column."""
        checked = self.checked(self.cluster())
        reports = Reports.of(checked.scheduler)
        return {
            table.slug: [dict(zip(table.columns, map(str, row), strict=True)) for row in table.rows]
            for table in (reports.tables(checked.document, checked.environment) if reports else ())
        }


class QueueHistory(ConfigView):
    @endpoint(serializers.QueueHistoryOut, query=serializers.QueueQuery)
    def get(self, name: str) -> dict[str, Any]:
        """Get which revision last changed each setting of a queue, and its guaranteed and used memory over time."""
        cluster, query = self.cluster(), self.query
        revision = self.chosen(cluster)[1]
        with refusing_bad_input():
            document = cluster.document(revision.checksum)
        first = next(iter(document.queues), QueueId("", "")).partition
        partition = first if query["partition"] is None else query["partition"]
        with refusing_bad_names():
            queue = resolve(query["queue"], document.queues, *known_queues(cluster), partition=partition)
        keys = [address.key for address in document.settings if address.owner == queue]
        usage = series(cluster, queue, clock.now() - timedelta(days=400))
        return {"id": queue, "blame": blame(cluster, queue, keys, revision), "usage": usage}
