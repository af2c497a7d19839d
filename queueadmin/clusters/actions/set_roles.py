from collections.abc import Collection

from queueadmin.accounts.models import User
from queueadmin.audit.models import Act
from queueadmin.audit.record import SYSTEM, record
from queueadmin.audit.refusals import Invalid, action
from queueadmin.clusters.access import lock_cluster, require
from queueadmin.clusters.models import Grant, Role


@action
def set_roles(cluster_id: int, username: str, roles: Collection[str], *, by: User | None) -> None:
    """Replace a person's own roles on a cluster, not their groups'. With no `by`, the server's command is acting."""
    cluster = lock_cluster(cluster_id)
    if by:
        require(by, Role.ADMIN, cluster)
    user = User.objects.filter(username=username).first()
    if user is None:
        raise Invalid(f"There is no account named {username}.")
    wanted = known_roles(roles)
    cluster.grants.filter(user=user, group="").delete()
    Grant.objects.bulk_create(Grant(cluster=cluster, user=user, role=role) for role in wanted)
    record(Act.ROLES_SET, f"{user}: {', '.join(wanted) or 'no role'}", by=by or SYSTEM, cluster=cluster, roles=wanted)


def known_roles(roles: Collection[str]) -> list[str]:
    if not set(roles) <= set(Role.values):
        raise Invalid(f"The roles are: {', '.join(Role.values)}.")
    return [role for role in Role.values if role in roles]
