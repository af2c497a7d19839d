import re

from queueadmin.accounts.models import User
from queueadmin.audit.models import Act
from queueadmin.audit.record import record
from queueadmin.audit.refusals import Forbidden, Invalid, action
from queueadmin.clusters.intake import refusing_bad_input, remarks, take_config, within_limit
from queueadmin.clusters.models import NAME, Cluster, Origin, Role
from queueadmin.clusters.revisions import add_revision
from queueadmin.schedulers import UnknownScheduler, detect, scheduler_for


def may_upload(user: User) -> bool:
    return user.is_superuser or user.grants.filter(role__in=[Role.EDITOR, Role.ADMIN]).exists()


@action
def upload_cluster(name: str, content: bytes | str, *, by: User, scheduler: str = "", reason: str = "") -> Cluster:
    """Make an offline cluster from a file. Whoever uploads it becomes its admin."""
    if not may_upload(by):
        raise Forbidden("Only editors and admins can add a cluster.")
    if not re.fullmatch(NAME, name):
        raise Invalid("A cluster's name has up to 64 letters, digits, dots, dashes and underscores.")
    kind, _, version = scheduler.partition(":")
    try:
        with refusing_bad_input():
            kind = kind or detect(within_limit(content.encode() if isinstance(content, str) else content))
        rules = scheduler_for(kind, version)
    except UnknownScheduler as error:
        raise Invalid(str(error)) from error
    source = take_config(rules, content)
    cluster, created = Cluster.objects.get_or_create(
        name=name, defaults={"kind": kind, "version": version or rules.version}
    )
    if not created:
        raise Invalid(f"The name {name} is taken. Choose another.")
    cluster.grants.create(user=by, role=Role.ADMIN)
    record(Act.CLUSTER_SAVED, f"Offline {rules.title} {cluster.version} cluster", by=by, cluster=cluster)
    reason = f"{reason or 'Uploaded'}.{remarks(source)}" if source.notes else reason or "Uploaded"
    add_revision(cluster, source.config, origin=Origin.IMPORT, author=by, reason=reason)
    return cluster
