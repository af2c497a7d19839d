"""What pages say about standing changes."""

from typing import Any

from django import template

from queueadmin.accounts.models import User
from queueadmin.changes.models import STARTED, Change
from queueadmin.changes.standing.models import UNREVERSED, Run
from queueadmin.changes.standing.obstacles import coming
from queueadmin.changes.standing.reversal import unreversed
from queueadmin.clusters.permissions import roles
from queueadmin.rollouts.actions.standing import may_stop, role_to_keep_edits

SHOWN = 5

register = template.Library()
register.filter("runs_in_force", unreversed)


@register.simple_tag
def standing_state(change: Change, user: User) -> dict[str, Any]:
    recurrence = change.version.recurrence
    assert recurrence
    past = list(change.runs.exclude(state=Run.State.PLANNED)[:SHOWN])
    had = {run.starts for run in past}
    ahead = [span for span in coming(recurrence) if span.starts not in had]
    return {
        "coming": ahead[:SHOWN] if change.editable or change.state == Change.State.STANDING else [],
        "past": past,
        "current": change.runs.filter(state__in=UNREVERSED).first(),
        "may_stop": change.state in STARTED and may_stop(user, change),
        "may_keep_edits": role_to_keep_edits(user, change) in roles(user, change.cluster),
    }
