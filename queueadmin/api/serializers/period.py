"""The period that a request asks about."""

from typing import Any

from rest_framework.fields import ChoiceField, DateField, Field

from queueadmin.api.serializers.base import Serializer
from queueadmin.changes.policy import policy_of
from queueadmin.clusters.models import Cluster
from queueadmin.workloads.usage.periods import TITLES, ChosenPeriod, choose_period


class PeriodQuery(Serializer):
    period = ChoiceField(list(TITLES.items()), required=False, help_text="Ignored if `from` is given.")
    to = DateField(required=False, help_text="The last day, which is included. Default: today.")

    def get_fields(self) -> dict[str, Field[Any, Any, Any, Any]]:
        first = DateField(required=False, help_text="The first day, in the cluster's time zone.")
        return {"from": first, **super().get_fields()}


def period_in(query: dict[str, Any], cluster: Cluster, default: str = "week") -> ChosenPeriod:
    return choose_period(policy_of(cluster).zone, query.get("period") or default, query.get("from"), query.get("to"))
