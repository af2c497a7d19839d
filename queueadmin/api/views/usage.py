"""How the queues were used, and who waits now."""

from datetime import UTC, datetime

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
from queueadmin.core.document import QueueId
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
        cluster, asked = self.cluster(), self.query
        period = period_in(asked, cluster)
        queue = QueueId(asked["partition"] or first_partition(cluster), asked["queue"])
        history = QueueHistory(cluster, queue, period, asked["resource"], asked["label"])
        if not history.has_figures and not history.total.exists:
            raise Http404(f"{cluster} has no queue {queue}, and none was recorded in this period.")
        return QueueHistoryJson(
            start=period.start,
            end=period.end,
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
