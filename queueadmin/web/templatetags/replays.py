"""Replays and outcomes inside other pages."""

from typing import Any

from django import template
from django.http import QueryDict
from django.urls import reverse

from queueadmin.changes.models import Change
from queueadmin.changes.replays import question_of, why_not_replayed
from queueadmin.core.workloads.replay import wording
from queueadmin.outcomes.measure import MeasuredQueue
from queueadmin.outcomes.queries import ChangeOutcome, outcome_of
from queueadmin.outcomes.reports import OutcomeCheck, PredictedQueue
from queueadmin.web.replay.section import Section, of_change
from queueadmin.web.workspace import Workspace
from queueadmin.workloads.replays import stored

register = template.Library()

register.simple_tag(outcome_of)


@register.simple_tag(takes_context=True)
def replay_section(context: template.Context, change: Change) -> Section | None:
    """A cluster that has no recording at all gets no word about it."""
    if not change.editable or stored.why_not(change.cluster):
        return None
    return of_change(change, context["request"].user, context["request"].GET)


@register.simple_tag
def draft_replay(workspace: Workspace) -> Section | None:
    """It only reads, because it is part of the answer to each keystroke. The line asks for the replay itself."""
    change = workspace.change
    if change is None or why_not_replayed(change):
        return None
    section = Section(
        change.cluster, QueryDict(), change.get_absolute_url(), reverse("change-replay", args=[change.pk])
    )
    if not workspace.preview and (row := stored.find(change.cluster, question := question_of(change))):
        section.row, section.prediction = row, row.answer(question)
    return section


@register.simple_tag
def tone_of(old: float | None, new: float | None, seconds: bool = True) -> str:
    """Less is better, and only a difference that matters gets a colour."""
    if old is None or new is None or not (wording.is_noticeable(old, new) if seconds else old != new):
        return ""
    return "moved bad" if new > old else "moved good"


@register.inclusion_tag("replay/pair.html")
def pair(old: float | None, new: float | None, seconds: bool = True) -> dict[str, Any]:
    return {"old": old, "new": new, "tone": tone_of(old, new, seconds), "seconds": seconds}


@register.simple_tag
def beside_prediction(outcome: ChangeOutcome, check: OutcomeCheck) -> list[tuple[MeasuredQueue, PredictedQueue | None]]:
    predicted = outcome.prediction.by_queue() if outcome.prediction else {}
    return [(queue, next(iter(predicted.get(queue.id, ())), None)) for queue in check.queues]
