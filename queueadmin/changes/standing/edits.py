"""Standing edits between stored configs. They are cached, so that they can be worked out before a lock is taken."""

from threading import Lock

from cachetools import LRUCache, cached

from queueadmin.changes.models import Version
from queueadmin.clusters.models import Cluster
from queueadmin.clusters.uploads import refusing_bad_input
from queueadmin.core.document import Address
from queueadmin.core.standing.edit import Applied, StandingEdit, edit_between


@cached(LRUCache(8), lambda cluster, *checksums: (cluster.scheduler, checksums), Lock())
def stored_edit(cluster: Cluster, before: str, after: str) -> StandingEdit:
    with refusing_bad_input():
        return edit_between(cluster.scheduler, cluster.document(before), cluster.document(after))


def edit_of(cluster: Cluster, version: Version) -> StandingEdit:
    return stored_edit(cluster, version.base.checksum, version.checksum)


@cached(LRUCache(2), lambda cluster, *inputs: (cluster.scheduler, inputs), Lock())
def applied(
    cluster: Cluster, before: str, after: str, onto: str, left_out: frozenset[Address], overwrite: bool
) -> Applied:
    with refusing_bad_input():
        edit = stored_edit(cluster, before, after).without(left_out)
        return edit.apply(cluster.document(onto), overwrite=overwrite)
