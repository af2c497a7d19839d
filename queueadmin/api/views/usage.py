"""How the queues were used, and who waits now."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from django.http import Http404

from queueadmin.api.serializers.period import period_in
from queueadmin.api.serializers.usage import (
    QueueHistoryJson,
    QueueUsageQuery,
    UsageGap,
    UsageHistoryOut,
    UsageTableJson,
    UsageTableOut,
    UsageTableQuery,
    WaitingNowJson,
    WaitingNowOut,
    WaitingQueue,
)
from queueadmin.api.views.base import View, endpoint
from queueadmin.clusters.history.queue_names import known_queues, refusing_bad_names
from queueadmin.clusters.models import Cluster
from queueadmin.core import units
from queueadmin.core.document import QueueId
from queueadmin.core.queue_names import Unknown, resolve
from queueadmin.core.wording import listing
from queueadmin.core.workloads.figures import ALL
from queueadmin.refusals import Invalid
from queueadmin.workloads import queries
from queueadmin.workloads.usage.history import QueueHistory
from queueadmin.workloads.usage.rows import first_partition, main_cause
from queueadmin.workloads.usage.state import recording_state, waiting_leaves
from queueadmin.workloads.usage.table import UsageTable


class Usage(View):
    @endpoint(UsageTableOut, query=UsageTableQuery)
    def get(self, name: str) -> UsageTableJson:
        """List the queues with their use and waiting in a period."""
        cluster, asked = self.cluster(), self.query
        period = period_in(asked, cluster)
        table = UsageTable(cluster, period, asked["resource"], asked["label"], asked["partition"])
        if table.partitions and asked["partition"] not in ("", table.partition):
            raise Invalid(f"Nothing was recorded for the partition “{asked['partition']}” in this period.")
        _require_resource(table)
        queues, last = table.ordered(asked["sort"], asked["show"], asked["q"]), asked["page"] * asked["page_size"]
        return UsageTableJson(
            start=period.start,
            end=period.end,
            recording=recording_state(cluster),
            resources=table.resources,
            labels=queries.labels(cluster, period.seconds),
            partitions=table.partitions,
            highlights=table.highlights,
            count=len(queues),
            results=[table.row(queue) for queue in queues[last - asked["page_size"] : last]],
        )


class QueueUsage(View):
    @endpoint(UsageHistoryOut, query=QueueUsageQuery)
    def get(self, name: str) -> QueueHistoryJson:
        """Get one queue's use and waiting over time."""
        cluster, resource = self.cluster(), self.query["resource"]
        history = asked_history(cluster, self.query, resource)
        if resource not in history.figures.resources:
            _require_resource(UsageTable(cluster, history.period, resource, ALL, history.queue.partition))
        return QueueHistoryJson(
            start=history.period.start,
            end=history.period.end,
            recording=recording_state(cluster),
            total=history.total,
            spans=history.spans,
            gaps=[UsageGap(*gap) for gap in history.gaps],
            revisions=history.revisions,
            until_start=history.until_start,
            until_end=history.until_end,
            week=history.week,
            users=history.users,
        )


class WaitingNow(View):
    @endpoint(WaitingNowOut)
    def get(self, name: str) -> WaitingNowJson:
        """List the queues in which applications wait now, with the longest wait first."""
        cluster = self.cluster()
        queues = [
            WaitingQueue(
                partition=queue.partition,
                queue=queue.path,
                applications=wait.applications,
                unstarted=wait.unstarted,
                since=datetime.fromtimestamp(wait.since, UTC),
                pending=dict(wait.pending),
                users=wait.users,
                main_cause=main_cause(wait.causes),
            )
            for queue, wait in waiting_leaves(cluster).items()
        ]
        return WaitingNowJson(recording_state(cluster), queues)


def asked_history(cluster: Cluster, asked: dict[str, Any], resource: str) -> QueueHistory:
    """Of the queue with that path or name, which may be one that only the recording still knows."""
    period, partition = period_in(asked, cluster), asked["partition"]
    queue = QueueId(partition or first_partition(cluster), asked["queue"])
    history = QueueHistory(cluster, queue, period, resource, asked["label"])
    if history.has_figures or history.total.exists:
        return history
    recorded = queries.totals(cluster, period.seconds, details=False)
    with refusing_bad_names():
        try:
            return replace(history, queue=resolve(queue.path, *known_queues(cluster), recorded, partition=partition))
        except Unknown as error:
            raise Http404(str(error)) from None


def _require_resource(table: UsageTable) -> None:
    """A misspelt resource would read as one that nobody uses."""
    if table.resources and table.resource not in (*table.resources, units.MEMORY, units.VCORE):
        raise Invalid(f"No “{table.resource}” was recorded in this period, only {listing(table.resources)}.")
