"""Replays of a change or a what-if, and the outcome of a change."""

from typing import Any, cast

from queueadmin.api.serializers.replays import ChangeOutcomeOut, ReplayJson, ReplayOut, ReplayQuery, ReplayResult
from queueadmin.api.views.base import View, endpoint
from queueadmin.changes.policy import policy_of
from queueadmin.changes.replays import question_of, replay_of, why_not_replayed
from queueadmin.clusters.models import Cluster
from queueadmin.core.workloads.replay.prediction import WhatIf
from queueadmin.outcomes.queries import ChangeOutcome, outcome_of
from queueadmin.workloads.models import Calculation
from queueadmin.workloads.record import as_time
from queueadmin.workloads.replays import stored
from queueadmin.workloads.replays.periods import choose
from queueadmin.workloads.replays.questions import Compare, Window
from queueadmin.workloads.replays.what_if import of_loaded_config, what_if_of


class ChangeReplay(View):
    @endpoint(ReplayOut, query=ReplayQuery)
    def get(self, pk: int) -> ReplayJson:
        """Get what the change would have done to recorded jobs. The first request starts the replay."""
        change, query = self.change(), self.query
        if reason := why_not_replayed(change):
            return ReplayJson("none", reason)
        window, what_if = _asked(change.cluster, query)
        return _as_json(replay_of(change, window, what_if, by=self.user), question_of(change, what_if))


class WhatIfReplay(View):
    @endpoint(ReplayOut, query=ReplayQuery)
    def get(self, name: str) -> ReplayJson:
        """Get what other nodes or more load would have done to recorded jobs. The first request starts the replay."""
        cluster, query = self.cluster(), self.query
        if reason := stored.why_not(cluster):
            return ReplayJson("none", reason)
        window, what_if = _asked(cluster, query)
        question = of_loaded_config(cluster, what_if)
        return _as_json(stored.ask(cluster, question, window, by=self.user), question)


class Outcome(View):
    @endpoint(ChangeOutcomeOut)
    def get(self, pk: int) -> ChangeOutcome:
        """Get what happened to jobs after the change went live, beside what was predicted."""
        return outcome_of(self.change())


def _asked(cluster: Cluster, query: dict[str, Any]) -> tuple[Window, WhatIf]:
    choice = choose(policy_of(cluster).zone, query["period"], query.get("from"), query.get("to"))
    given = {name: query[name] for name in ("nodes", "label", "queue", "factor", "partition") if name in query}
    return choice.window, what_if_of(cluster, **given)


def _as_json(row: Calculation, question: Compare) -> ReplayJson:
    found = ReplayJson(cast(Any, row.state), row.problem, round(row.progress, 2), row.too_large)
    if (answer := row.answer(question)) and row.finished:
        start, end = map(as_time, answer.period)
        own: dict[str, Any] = {"start": start, "end": end, "shortened": row.shortened, "made": row.finished}
        same = {name: getattr(answer, name) for name in ReplayResult.__struct_fields__ if name not in own}
        found.result = ReplayResult(**own, **same)
    return found
