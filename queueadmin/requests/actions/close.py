from queueadmin.accounts.models import User
from queueadmin.actions import action
from queueadmin.clusters.models import Role
from queueadmin.clusters.permissions import require_role
from queueadmin.refusals import Forbidden, Invalid
from queueadmin.requests.models import Request, Stage
from queueadmin.requests.queries import lock_request, require_changeable
from queueadmin.requests.writing import close


@action
def decline_request(request_id: int, *, by: User, reason: str) -> Request:
    request = lock_request(request_id)
    require_role(by, Role.OPERATOR, request.cluster)
    require_changeable(request)
    if not reason.strip():
        raise Invalid(f"Tell {request.requester} why you decline the request.")
    close(request, Stage.DECLINED, f"{by} declined it: {reason.strip()}", by=by)
    return request


@action
def withdraw_request(request_id: int, *, by: User) -> Request:
    request = lock_request(request_id)
    require_role(by, Role.VIEWER, request.cluster)
    if by != request.requester:
        raise Forbidden(f"Only {request.requester} can withdraw this request. An operator can decline it.")
    require_changeable(request)
    close(request, Stage.WITHDRAWN, f"{by} withdrew it.", by=by)
    return request
