from collections.abc import Collection

from queueadmin.accounts.models import User
from queueadmin.requests.following import follow
from queueadmin.requests.models import Request
from queueadmin.requests.progress import start_of
from queueadmin.rollouts.actions.roll_out import roll_out
from queueadmin.rollouts.actions.schedule import schedule_rollout


def start_request(request_id: int, *, by: User, confirm: Collection[str] = (), version: int | None = None) -> Request:
    """Schedule its change for its start, or roll it out if that has come. Those actions check everything."""
    request = Request.objects.get(pk=request_id)
    if at := start_of(request):
        schedule_rollout(request.change_id, by=by, at=at.isoformat(), confirm=confirm, version=version)
    else:
        roll_out(request.change_id, by=by, confirm=confirm, version=version)
    follow(request_id)
    return Request.objects.get(pk=request_id)
