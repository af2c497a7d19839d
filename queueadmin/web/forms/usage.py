"""What the Usage pages have in view."""

from typing import Any, get_args

from django import forms

from queueadmin.core import units
from queueadmin.core.workloads.figures import ALL
from queueadmin.web.forms.base import ExactText, Form, Text
from queueadmin.workloads.usage.table import SORTS, Show

DEFAULTS = {"resource": units.MEMORY, "sort": "waiting", "show": "leaves", "partition": "", "queue": "", "q": ""}


class UsageForm(Form):
    resource = Text(256, required=False)
    partition = Text(256, required=False)
    label = Text(256, required=False)
    nodes = Text(256, required=False)
    """A label, empty for the unlabelled nodes, or ALL. The other tabs know no ALL, so it is not sent as `label`."""
    queue = ExactText(required=False)
    q = Text(required=False)
    sort = forms.ChoiceField(choices=[(name, name) for name in SORTS], required=False)
    show = forms.ChoiceField(choices=[(name, name) for name in get_args(Show)], required=False)

    def view(self) -> dict[str, Any]:
        sent = self.valid_part()
        label = sent.get("nodes", ALL) if "nodes" in self.data else sent.get("label") or ALL
        return {**{name: sent.get(name) or default for name, default in DEFAULTS.items()}, "label": label}
