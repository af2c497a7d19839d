from collections.abc import Mapping
from dataclasses import dataclass

from django.http import Http404

from queueadmin.accounts.models import User
from queueadmin.actions import action
from queueadmin.changes.actions.open import open_change
from queueadmin.changes.actions.submit import submit
from queueadmin.changes.bulk.person import clusters_with_people, same_change
from queueadmin.changes.models import Change
from queueadmin.changes.precompute import precompute_version
from queueadmin.changes.versions import add_version
from queueadmin.clusters.analysis.checks import check_config
from queueadmin.clusters.history.queries import live_revision
from queueadmin.clusters.models import Cluster, Role
from queueadmin.clusters.permissions import lock_cluster, require_role, roles
from queueadmin.clusters.uploads import refusing_bad_input
from queueadmin.core.bulk.person import RemovePerson, require_user_name
from queueadmin.core.document import Document
from queueadmin.refusals import Outdated, Refusal


@dataclass(frozen=True)
class Removed:
    cluster: Cluster
    change: Change | None
    problem: str = ""
    """Why there is no change, or why it is still a draft."""


def remove_everywhere(user: str, *, by: User, reason: str, seen: Mapping[str, int] | None) -> list[Removed]:
    """One change for each cluster, in a transaction of its own: a refusal on one cluster does not stop the others.

    `seen` has the chosen clusters, each with the live revision that was previewed. None is all that `by` may edit.
    """
    with refusing_bad_input():
        require_user_name(user)
    clusters = clusters_with_people(by)
    if seen is None:
        clusters = [cluster for cluster in clusters if Role.EDITOR in roles(by, cluster)]
    elif seen.keys() - {cluster.name for cluster in clusters}:
        raise Http404
    edit = RemovePerson(user=user)
    chosen = (cluster for cluster in clusters if seen is None or cluster.name in seen)
    results = (_remove(cluster, edit, by, reason, seen[cluster.name] if seen else None) for cluster in chosen)
    return list(filter(None, results))


def _remove(cluster: Cluster, edit: RemovePerson, by: User, reason: str, seen: int | None) -> Removed | None:
    change = None
    try:
        live = live_revision(cluster)
        with refusing_bad_input():
            document = precompute_version(cluster, edit(check_config(cluster, live.checksum)), live.checksum)
        # If the person saw another revision, the action says so.
        base = live.number if seen in (None, live.number) else None
        if base and document.checksum == live.checksum:
            return None
        change = remove_person(cluster.pk, edit, document, by=by, reason=reason, base=base)
        if change.state == Change.State.DRAFT:
            change = submit(change.pk, by=by, title=f"Remove {edit.user}", reason=reason, version=change.version.number)
    except Refusal as problem:
        return Removed(cluster, change, str(problem))
    return Removed(cluster, change)


@action
def remove_person(
    cluster_id: int, edit: RemovePerson, document: Document, *, by: User, reason: str, base: int | None
) -> Change:
    """A draft with `document`, which is what `edit` made of revision `base`. Asking again gives the same change."""
    cluster = lock_cluster(cluster_id)
    require_role(by, Role.EDITOR, cluster)
    if live_revision(cluster).number != base:
        raise Outdated(f"The live revision of {cluster} is now {cluster.live}. Look at the preview again.")
    if change := same_change(cluster, document.checksum, by):
        return change
    change = open_change(cluster_id, by=by, title=f"Remove {edit.user}", reason=reason)
    add_version(change, document.data, by=by, note=edit.note)
    return change
