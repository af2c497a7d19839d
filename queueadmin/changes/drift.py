from django.db.models import Q, QuerySet

from queueadmin.changes.models import Change, State
from queueadmin.clusters.models import Drift, Settlement


def undecided_drift() -> QuerySet[Drift]:
    """Drift that nobody has kept or proposed to undo. It comes back if that proposal is withdrawn."""
    withdrawn = Change.objects.filter(state=State.WITHDRAWN).values("pk")
    return Drift.objects.filter(Q(state=Settlement.OPEN) | Q(state=Settlement.UNDOING, change__in=withdrawn))
