"""The section that shows a replay, on a change's review and on the What if page."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import urlencode

from django.http import QueryDict
from django.urls import reverse
from django.utils import timezone

from queueadmin.accounts.models import User
from queueadmin.changes.models import Change
from queueadmin.changes.replays import question_of, replay_of, why_not_replayed
from queueadmin.clusters.analysis.checks import loaded_checksum
from queueadmin.clusters.models import Cluster
from queueadmin.core.workloads.replay import wording
from queueadmin.core.workloads.replay.prediction import Prediction, WhatIf
from queueadmin.refusals import Refusal
from queueadmin.web.forms.replay import ReplayForm
from queueadmin.web.replay.figures import Shown
from queueadmin.workloads.models import Calculation
from queueadmin.workloads.replays import stored
from queueadmin.workloads.replays.periods import TITLES, Choice, choose
from queueadmin.workloads.replays.questions import Compare
from queueadmin.workloads.replays.what_if import of_loaded_config

WHAT_IF = ("nodes", "node_label", "queue", "factor", "partition")
MOST_OFFERED = 500


@dataclass
class Section:
    cluster: Cluster
    query: QueryDict
    page: str
    """The address of the page that it is on."""
    source: str
    """The address that gives its result alone."""
    change: Change | None = None
    reason: str = ""
    """Why nothing can be replayed."""
    problem: str = ""
    """Why what was asked for is refused."""
    choice: Choice = field(default_factory=lambda: choose(timezone.get_current_timezone()))
    what_if: WhatIf = field(default_factory=WhatIf)
    row: Calculation | None = None
    prediction: Prediction | None = None

    def fill(self, ask: Callable[[], tuple[Calculation, Compare] | None]) -> "Section":
        if self.reason:
            return self
        try:
            form = ReplayForm(self.query)
            self.choice = form.choice()
            self.what_if = form.what_if(self.cluster)
            if asked := ask():
                self.row, self.prediction = asked[0], asked[0].answer(asked[1])
        except Refusal as refusal:
            self.problem = str(refusal)
        return self

    @cached_property
    def shown(self) -> Shown | None:
        after = "With this change" if self.change and not self.what_if else "What if"
        return Shown(self.prediction, after) if self.prediction else None

    @property
    def supposing(self) -> str:
        return wording.supposing(self.what_if)

    @cached_property
    def typed(self) -> dict[str, str]:
        """The what-if, also if it was refused."""
        return {name: str(self.query[name]) for name in WHAT_IF if self.query.get(name)}

    @property
    def poll(self) -> str:
        return f"{self.source}?{urlencode(self.choice.query | self.typed)}"

    @property
    def periods(self) -> dict[str, tuple[str, str]]:
        """By name: the title and the address."""
        return {
            name: (title, f"{self.page}?{urlencode({'period': name} | self.typed)}#replay")
            for name, title in TITLES.items()
        }

    @property
    def without_what_if(self) -> str:
        return f"{self.page}?{urlencode(self.choice.query)}#replay"

    @cached_property
    def labels(self) -> list[str]:
        return sorted({node.label for node in self.cluster.environment.nodes or ()})

    @cached_property
    def partitions(self) -> list[str]:
        return sorted({node.partition for node in self.cluster.environment.nodes or ()})

    @property
    def queues(self) -> list[str]:
        document = self.cluster.readable(loaded_checksum(self.cluster))
        return [queue.path for queue in document.queues if queue.path][:MOST_OFFERED] if document else []


def of_change(change: Change, user: User, query: QueryDict) -> Section:
    source = reverse("change-replay", args=[change.pk])
    section = Section(change.cluster, query, change.get_absolute_url(), source, change, why_not_replayed(change))
    return section.fill(
        lambda: (
            replay_of(change, section.choice.window, section.what_if, by=user),
            question_of(change, section.what_if),
        )
    )


def of_cluster(cluster: Cluster, user: User, query: QueryDict) -> Section:
    page = reverse("what-if", args=[cluster.name])
    section = Section(cluster, query, page, page, reason=stored.why_not(cluster))

    def ask() -> tuple[Calculation, Compare] | None:
        if not section.what_if:
            return None
        question = of_loaded_config(cluster, section.what_if)
        return stored.ask(cluster, question, section.choice.window, by=user), question

    return section.fill(ask)
