"""Bringing the stored state of a change up to date, after something other than the change itself has moved."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec

from django.db import transaction

from queueadmin.changes.models import UNDER_REVIEW, Change
from queueadmin.changes.precompute import report_precomputed
from queueadmin.changes.queries import lock_change
from queueadmin.changes.review.approvals import update_state
from queueadmin.changes.review.report import change_report

P = ParamSpec("P")


@report_precomputed
@transaction.atomic
def recount(change_id: int) -> None:
    change = lock_change(change_id)
    update_state(change, change_report(change))


def recount_afterwards(act: Callable[Concatenate[int, P], None]) -> Callable[Concatenate[int, P], None]:
    """Each change under a lock of its own, since each may take seconds to work out."""

    @wraps(act)
    def run(cluster_id: int, /, *args: P.args, **kwargs: P.kwargs) -> None:
        act(cluster_id, *args, **kwargs)
        for pk in Change.objects.filter(cluster=cluster_id, state__in=UNDER_REVIEW).values_list("pk", flat=True):
            recount(pk)

    return run
