"""The sweep that hands due runs to the worker."""

from datetime import timedelta

from huey.contrib.djhuey import db_task

from queueadmin import clock
from queueadmin.background.due_rows import take_due, update_if_any
from queueadmin.changes.standing.models import Run
from queueadmin.changes.standing.planning import LOOK_EVERY
from queueadmin.rollouts.standing.runner import advance_run

REQUEUE_AFTER = timedelta(seconds=10)


@db_task(priority=10)  # type: ignore[untyped-decorator]
def handle_run(run_id: int) -> None:
    advance_run(run_id)


def sweep() -> None:
    """A run on an archived cluster keeps its reversal, in case the cluster comes back."""
    runs = Run.objects.filter(standing__cluster__archived=None).order_by("due")
    update_if_any(runs.filter(due__gt=clock.horizon() + LOOK_EVERY), due=clock.now())
    for pk in take_due(runs, "due", REQUEUE_AFTER):
        handle_run(pk)
