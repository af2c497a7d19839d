"""Advice for a queue, and the draft that is made of it."""

from typing import Any, cast

from queueadmin.api.serializers.advice import AdviceAnswer, AdviceDraftIn, AdviceJson, AdviceOut, AdviceQuery
from queueadmin.api.serializers.changes import ChangeDetailOut
from queueadmin.api.views.base import View, endpoint
from queueadmin.changes.actions.take_advice import take_advice
from queueadmin.changes.advice import Wanted, question_for
from queueadmin.changes.models import Change
from queueadmin.changes.policy import policy_of
from queueadmin.clusters.models import Cluster, Role
from queueadmin.clusters.permissions import require_role
from queueadmin.core.workloads.advice.advice import Goal
from queueadmin.workloads.record import as_time
from queueadmin.workloads.replays import stored
from queueadmin.workloads.replays.periods import choose


class QueueAdvice(View):
    @endpoint(AdviceOut, query=AdviceQuery)
    def get(self, name: str) -> AdviceJson:
        """Get changes that would fix a queue's waiting, or size a subtree. The first request starts the search."""
        cluster = self.cluster()
        wanted = _wanted(cluster, self.query)
        if reason := stored.why_not(cluster):
            return AdviceJson("none", reason)
        question = question_for(cluster, wanted)
        row = stored.ask(cluster, question, wanted.window, by=self.user)
        found = AdviceJson(cast(Any, row.state), row.problem, round(row.progress, 2))
        if answer := row.answer(question):
            start, end = map(as_time, answer.period)
            own: dict[str, Any] = {"start": start, "end": end, "shortened": row.shortened}
            same = {name: getattr(answer, name) for name in AdviceAnswer.__struct_fields__ if name not in own}
            found.advice = AdviceAnswer(**own, **same)
        return found


class AdviceDraft(View):
    @endpoint(ChangeDetailOut, body=AdviceDraftIn, status=201)
    def post(self, name: str) -> Change:
        """Open a draft with one option. Send what the advice was asked with, and the option's `checksum`."""
        cluster = self.cluster()
        require_role(self.user, Role.EDITOR, cluster)
        return take_advice(cluster.pk, _wanted(cluster, self.body), self.body["checksum"], by=self.user)


def _wanted(cluster: Cluster, sent: dict[str, Any]) -> Wanted:
    window = choose(policy_of(cluster).zone, sent["period"], sent.get("from"), sent.get("to")).window
    return Wanted(Goal(sent["goal"]), sent["queue"], sent["partition"], tuple(sent["lock"]), window)
