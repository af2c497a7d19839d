"""What happens to changes because time has passed: scheduled rollouts, the ends of temporary changes, lapsed roles."""

from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import Max
from huey.contrib.djhuey import db_task

from queueadmin import clock
from queueadmin.audit.models import Act, Event
from queueadmin.changes.appraisal import appraise
from queueadmin.changes.approvals import update_state
from queueadmin.changes.lookup import lock_change
from queueadmin.changes.models import UNDER_REVIEW, Change, Expiry, Schedule, State, Timing
from queueadmin.changes.temporary import prepare_undo, remind
from queueadmin.rollouts.firing import fire
from queueadmin.rollouts.tasks import take_due

PATIENCE = timedelta(seconds=10)
CHANGING_RIGHTS = (Act.ROLES_SET, Act.USER_SAVED, Act.GROUP_MAPPED)


@dataclass
class _Seen:
    """The last event about rights that this process has acted on. Each new process counts everything once."""

    event: int | None = -1


_seen = _Seen()


@db_task(priority=10)  # type: ignore[untyped-decorator]
def fire_schedule(schedule_id: int) -> None:
    fire(schedule_id)


@db_task()  # type: ignore[untyped-decorator]
def attend_to_end(expiry_id: int) -> None:
    with transaction.atomic():
        change = lock_change(expiry_id)
        expiry = Expiry.objects.filter(change=change, change__state=State.LIVE).first()
        if expiry and not expiry.prepared:
            prepare_undo(change)
        elif expiry and expiry.remind_at and expiry.remind_at <= clock.now():
            remind(change)
        if expiry:
            Expiry.objects.filter(change=change).update(due=change.expiry.remind_at)


@db_task()  # type: ignore[untyped-decorator]
def count_again(change_id: int) -> None:
    with transaction.atomic():
        change = lock_change(change_id)
        update_state(change, appraise(change))


def sweep() -> None:
    for pk in take_due(Schedule.objects.filter(state=Timing.PENDING), "due", PATIENCE):
        fire_schedule(pk)
    for pk in take_due(Expiry.objects.filter(change__state=State.LIVE), "due", PATIENCE):
        attend_to_end(pk)
    latest = Event.objects.filter(action__in=CHANGING_RIGHTS).aggregate(last=Max("number"))["last"]
    if latest != _seen.event:
        for pk in Change.objects.filter(state__in=UNDER_REVIEW).values_list("pk", flat=True):
            count_again(pk)
        _seen.event = latest
