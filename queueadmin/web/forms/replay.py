"""The period and the what-if of a replay."""

from typing import Any

from django import forms
from django.utils import timezone

from queueadmin.clusters.models import Cluster
from queueadmin.core.workloads.replay.prediction import WhatIf
from queueadmin.core.workloads.replay.what_if import MOST_NODES
from queueadmin.web.forms.base import Day, Form, Text
from queueadmin.workloads.replays.periods import TITLES, Choice, choose
from queueadmin.workloads.replays.what_if import what_if_of


class ReplayForm(Form):
    period = forms.ChoiceField(choices=TITLES, required=False)
    to = Day(required=False, label="Last day")
    nodes = forms.IntegerField(min_value=-MOST_NODES, max_value=MOST_NODES, required=False)
    node_label = Text(256, required=False)
    queue = Text(1000, required=False)
    factor = forms.FloatField(required=False)
    partition = Text(256, required=False)

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["from"] = Day(required=False, label="First day")

    def choice(self) -> Choice:
        """In the active time zone, which is the cluster's. Raises Refusal."""
        sent = self.valid_part()
        return choose(timezone.get_current_timezone(), sent.get("period") or "week", sent.get("from"), sent.get("to"))

    def what_if(self, cluster: Cluster) -> WhatIf:
        """Raises Refusal, also for a mistake in the period."""
        sent = self.parsed()
        return what_if_of(cluster, sent["nodes"], sent["node_label"], sent["queue"], sent["factor"], sent["partition"])
