"""Which advice a page shows, and which of its options is taken."""

from django import forms

from queueadmin.changes.advice import Wanted
from queueadmin.core.workloads.advice.advice import Goal
from queueadmin.web.forms.base import Repeated, Text
from queueadmin.web.forms.replay import ReplayForm


class AdviceForm(ReplayForm):
    goal = forms.ChoiceField(choices=[(goal, goal) for goal in Goal], required=False)
    lock = Repeated(Text(1000))

    def wanted(self) -> Wanted:
        """The Usage pages have periods that are too long to replay. Those give the last 7 days. Raises Refusal."""
        sent = self.valid_part()
        goal = Goal(sent.get("goal") or Goal.FIX_WAITING)
        return Wanted(
            goal, sent.get("queue", ""), sent.get("partition", ""), sent.get("lock", ()), self.choice().window
        )
