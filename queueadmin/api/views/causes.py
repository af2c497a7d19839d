"""Why a queue's applications waited."""

from queueadmin.api.serializers.causes import CausesJson, CausesOut, CausesQuery
from queueadmin.api.serializers.usage import UsageGap
from queueadmin.api.views.base import View, endpoint
from queueadmin.api.views.usage import asked_history
from queueadmin.core.units import MEMORY
from queueadmin.workloads.now import waiting_now
from queueadmin.workloads.usage.state import recording_state
from queueadmin.workloads.usage.why import explained


class Causes(View):
    @endpoint(CausesOut, query=CausesQuery)
    def get(self, name: str) -> CausesJson:
        """Split a queue's waiting among its causes, for a period and for now."""
        cluster = self.cluster()
        history = asked_history(cluster, self.query, MEMORY)
        wait = waiting_now(cluster).get(history.queue)
        past, now = (explained(cluster, each) for each in (history.figures.causes, wait.causes if wait else {}))
        return CausesJson(
            start=history.period.start,
            end=history.period.end,
            recording=recording_state(cluster),
            gaps=[UsageGap(*gap) for gap in history.gaps],
            waiting_seconds=past.seconds,
            causes=[reason.as_json() for reason in past.reasons],
            now=[reason.as_json() for reason in now.reasons],
        )
