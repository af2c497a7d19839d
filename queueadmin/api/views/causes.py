"""Why a queue's applications waited."""

from django.http import Http404

from queueadmin.api.serializers.causes import CausesJson, CausesOut, CausesQuery
from queueadmin.api.serializers.period import period_in
from queueadmin.api.serializers.usage import UsageGap
from queueadmin.api.views.base import View, endpoint
from queueadmin.core.document import QueueId
from queueadmin.core.units import MEMORY
from queueadmin.workloads.now import waiting_now
from queueadmin.workloads.usage.history import QueueHistory
from queueadmin.workloads.usage.rows import first_partition
from queueadmin.workloads.usage.state import recording_state
from queueadmin.workloads.usage.why import explained


class Causes(View):
    @endpoint(CausesOut, query=CausesQuery)
    def get(self, name: str) -> CausesJson:
        """Split a queue's waiting among its causes, for a period and for now."""
        cluster, asked = self.cluster(), self.query
        period = period_in(asked, cluster)
        queue = QueueId(asked["partition"] or first_partition(cluster), asked["queue"])
        history = QueueHistory(cluster, queue, period, MEMORY, asked["label"])
        if not history.has_figures and not history.total.exists:
            raise Http404(f"{cluster} has no queue {queue}, and none was recorded in this period.")
        wait = waiting_now(cluster).get(queue)
        past, now = (explained(cluster, each) for each in (history.figures.causes, wait.causes if wait else {}))
        return CausesJson(
            start=period.start,
            end=period.end,
            recording=recording_state(cluster),
            gaps=[UsageGap(*gap) for gap in history.gaps],
            waiting_seconds=past.seconds,
            causes=[reason.as_json() for reason in past.reasons],
            now=[reason.as_json() for reason in now.reasons],
        )
