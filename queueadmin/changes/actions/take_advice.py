from typing import Any

from queueadmin.accounts.models import User
from queueadmin.actions import action
from queueadmin.changes.actions.open import open_change
from queueadmin.changes.advice import Wanted, question_for
from queueadmin.changes.models import Change
from queueadmin.changes.precompute import precompute_version
from queueadmin.changes.versions import add_version
from queueadmin.clusters.models import Cluster, Role
from queueadmin.clusters.permissions import lock_cluster, require_role
from queueadmin.clusters.precompute import precomputed_by, read_cluster
from queueadmin.clusters.uploads import refusing_bad_input, within_limit
from queueadmin.core.document import Document
from queueadmin.core.workloads.advice.advice import Advice, Goal, Option
from queueadmin.refusals import Outdated
from queueadmin.workloads.replays import stored


def _prepare(cluster_id: int, wanted: Wanted, checksum: str, *, by: User, **_: Any) -> Cluster:
    cluster = read_cluster(cluster_id)
    require_role(by, Role.EDITOR, cluster)
    document = _chosen(cluster, wanted, checksum)[2]
    assert cluster.live
    precompute_version(cluster, document, cluster.live.checksum)
    return cluster


@precomputed_by(_prepare)
@action
def take_advice(cluster_id: int, wanted: Wanted, checksum: str, *, by: User) -> Change:
    """An ordinary draft with the option that has this checksum. It is reviewed like any other."""
    cluster = lock_cluster(cluster_id)
    require_role(by, Role.EDITOR, cluster)
    advice, option, document = _chosen(cluster, wanted, checksum)
    verb = "Right-size" if advice.goal is Goal.RIGHT_SIZE else "Fix the waiting in"
    change = open_change(cluster_id, by=by, title=f"{verb} {advice.queue_id}"[:200])
    add_version(change, within_limit(cluster.remember(document)), by=by, note=f"Took the advice. {option.summary}")
    return change


def _chosen(cluster: Cluster, wanted: Wanted, checksum: str) -> tuple[Advice, Option, Document]:
    question = question_for(cluster, wanted)
    row = stored.find(cluster, question, wanted.window)
    advice = row.answer(question) if row else None
    option = next((each for each in advice.options if each.checksum == checksum), None) if advice else None
    if not (advice and option):
        raise Outdated(
            "This advice is out of date: the live config, the house rules or the history have changed. "
            "Ask for advice again."
        )
    with refusing_bad_input():
        return advice, option, cluster.document(question.live).derived(_edited, option)


def _edited(document: Document, option: Option) -> Document:
    return option.applied_to(document)
