"""A standing change that is in force from two to four hours from now, on each of the next days."""

from contextlib import contextmanager
from datetime import timedelta

from huey.contrib.djhuey import HUEY

from queueadmin import clock
from queueadmin.audit.models import Event
from queueadmin.changes.actions.set_recurrence import propose_standing
from queueadmin.core.standing.times import DAYS, Period
from queueadmin.core.standing.transfer import Transfer
from queueadmin.notifications.topics import RULES, is_worth_sending
from queueadmin.rollouts.actions.standing import start_standing
from queueadmin.rollouts.models import Rollout
from queueadmin.rollouts.standing import tasks
from queueadmin.rollouts.standing.runner import advance_run
from tests.shortcuts import hours_later, put, run

NIGHTLY = Transfer(queue="root.analytics", to="root.ml", amount="20%")
LIMIT = put("root.ml", "user-limit-factor", "5")
DAY, NIGHT = ("45", "20"), ("25", "40")
START, END = 2, 4


def times(days=5):
    start, end = (clock.now() + timedelta(hours=hours) for hours in (START, END))
    period = Period(days=DAYS, start=start.time(), end=end.time())
    return {"periods": [period], "last_day": start.date() + timedelta(days - 1)}


def proposed(prod, *edits, days=5, reason=""):
    terms = {"title": "Nights", "reason": reason, **times(days)}
    return propose_standing(prod.cluster_id, edits or [NIGHTLY], by=prod.people["editor"], **terms)


def started(prod, *edits, **options):
    return start_standing(prod.approve(proposed(prod, *edits, **options)).pk, by=prod.people["operator"])


def sweep():
    """Gives whether anything was due."""
    HUEY.flush()
    tasks.sweep()
    due = [task.args for task in HUEY.pending() if isinstance(task, tasks.handle_run.task_class)]
    for arguments in due:
        advance_run(*arguments)
    return bool(due)


def work():
    """What the worker does in a few seconds."""
    for seconds in range(0, 20, 2):
        with clock.shifted(clock._shift.get() + timedelta(seconds=seconds)):
            if not sweep():
                return
            for rollout in Rollout.objects.filter(finished=None):
                run(rollout)


@contextmanager
def at(hours, minutes=0):
    with hours_later(hours, minutes):
        work()
        yield


def work_at(*hours):
    for each in hours:
        with at(each):
            pass


def shares(prod):
    return tuple(prod.value(f"root.{name}", "capacity") for name in ("analytics", "ml"))


def states(standing):
    return [run.state for run in standing.runs.reverse()]


def notices():
    """What was sent since the standing change was started."""
    since = Event.objects.filter(action="standing.started").earliest("number").number
    events = Event.objects.filter(number__gt=since, action__in=RULES).order_by("number")
    return [event.action for event in events if is_worth_sending(event)]
