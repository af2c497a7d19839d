"""When an offline cluster is connected, or its entry points at another cluster, earlier approvals are void."""

from typing import Any

from django.db.models import Q
from django.dispatch import receiver

from queueadmin.audit.models import Act
from queueadmin.changes.actions.set_policy import set_policy
from queueadmin.changes.models import EDITABLE, SUBMITTED, Expiry, Waiver
from queueadmin.changes.review.approvals import void_approvals
from queueadmin.changes.versions import drop_schedule, record_event
from queueadmin.clusters.inventory import connecting
from queueadmin.clusters.models import Cluster

SHORTCUTS = {"break_glass": {}, "owners_act_alone": False}
"""At their defaults. The other rules can only ask for more than the defaults do, so they stay."""


@receiver(connecting)
def reset_when_connected(cluster: Cluster, **_: Any) -> None:
    """Whoever uploaded an offline cluster was its admin."""
    back_to_draft(cluster, f"{cluster} is now connected")
    set_policy(cluster.pk, SHORTCUTS, by=None)


def back_to_draft(cluster: Cluster, why: str) -> None:
    """Each submitted change becomes a draft again. An approval applies to one version, so each gets a new version."""
    unfinished = cluster.changes.filter(state__in=EDITABLE)
    Waiver.objects.filter(change__in=unfinished).delete()
    running = Expiry.objects.filter(Q(undo=None) | Q(undo__in=unfinished), change__cluster=cluster)
    running.update(undo=None, prepared=True, remind_at=None, due=None)
    for change in unfinished:
        drop_schedule(change, why, by=None)
    for change in cluster.changes.filter(state__in=SUBMITTED).select_related("current"):
        last = change.version
        same = ("base_id", "config_id", "start_id", "restart", "until", "repeats", "queues")
        kept = {name: getattr(last, name) for name in same}
        change.current = change.versions.create(number=last.number + 1, note=why, **kept)
        void_approvals(change, last)
        record_event(Act.CHANGE_EDITED, change, f"{why}. This cancels its reviews", by=None)
