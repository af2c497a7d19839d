from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from queueadmin.accounts.models import User
from queueadmin.clusters.access import visible_clusters
from queueadmin.rollouts.models import Rollout


def visible_rollouts(user: User) -> QuerySet[Rollout]:
    return Rollout.objects.select_related("cluster", "by").filter(cluster__in=visible_clusters(user))


def find_rollout(user: User, rollout_id: int) -> Rollout:
    return get_object_or_404(visible_rollouts(user), pk=rollout_id)
