"""What a cluster's pages look at: the live config, or a draft on top of it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from urllib.parse import urlencode

from django.db.models import F
from django.http import QueryDict
from django.shortcuts import get_object_or_404
from django.urls import reverse

from queueadmin.accounts.models import User
from queueadmin.changes.models import Change
from queueadmin.changes.permissions import may_change_undo
from queueadmin.changes.queries import overlapping
from queueadmin.changes.review.report import ChangeReport, change_report
from queueadmin.clusters.analysis.checks import check_config
from queueadmin.clusters.models import Cluster, Revision, Role
from queueadmin.clusters.permissions import find_cluster, roles
from queueadmin.core import units
from queueadmin.core.comparison import CheckedConfig
from queueadmin.core.document import QueueId
from queueadmin.core.findings import Finding, Unreadable
from queueadmin.core.operations.amounts import other_resources
from queueadmin.core.parts.loading import Startup, expected_checksum
from queueadmin.core.parts.queue_tree import QueueTree
from queueadmin.core.queue_names import Unresolved, resolve
from queueadmin.core.snapshot import Resources
from queueadmin.rollouts.models import Rollout
from queueadmin.web.forms.drafts import LIVE, NEW, WorkspaceForm
from queueadmin.web.middleware import SignedIn

KEPT = ("partition", "label")


@dataclass
class Workspace:
    user: User
    cluster: Cluster
    change: Change | None
    query: QueryDict
    preview: ChangeReport | None = None
    """Of the config with a value that is being typed, which is shown in place of the saved one."""

    @classmethod
    def open(cls, request: SignedIn, name: str) -> "Workspace":
        """If the request chooses no change, a page shows the user's latest draft, and an edit applies to live."""
        cluster = find_cluster(request.user, name)
        changes = cluster.changes.select_related("current__base", "author")
        query, change = request.GET.copy(), None
        chosen = WorkspaceForm(query).valid_part().get("change", "")
        if request.method == "POST":
            form = WorkspaceForm(request.POST)
            chosen = query["change"] = form.parsed()["change"] or (chosen if chosen.isdecimal() else LIVE)
            if "q" in form.data:
                query["q"] = form.cleaned_data["q"]
        if chosen.isdecimal():
            change = get_object_or_404(changes, pk=chosen)
            change = change if change.editable or request.method == "POST" else None
        elif not chosen:
            change = _latest_draft(request.user, cluster)
        return cls(request.user, cluster, change, query)

    def previewing(self, preview: ChangeReport) -> "Workspace":
        return replace(self, preview=preview)

    @property
    def chosen(self) -> int | str:
        """The value of `?change=` that leads back to this."""
        return self.change.pk if self.change else NEW if self.query.get("change") == NEW else LIVE

    @cached_property
    def draft_elsewhere(self) -> Change | None:
        """The person's draft, while they look at live. An edit here would open a second one without their asking."""
        return _latest_draft(self.user, self.cluster) if self.chosen == LIVE and self.is_editor else None

    @cached_property
    def roles(self) -> frozenset[str]:
        return roles(self.user, self.cluster)

    @property
    def is_editor(self) -> bool:
        return Role.EDITOR in self.roles and self.base is not None

    @cached_property
    def can_edit(self) -> bool:
        return self.is_editor and (may_change_undo(self.user, self.change) if self.change else not self.draft_elsewhere)

    @property
    def base(self) -> Revision | None:
        return self.change.version.base if self.change else self.cluster.live

    @property
    def checksum(self) -> str:
        return self.change.version.checksum if self.change else self.base.checksum if self.base else ""

    @cached_property
    def reading(self) -> CheckedConfig | Finding | None:
        if self.preview:
            return self.preview.comparison.new if self.preview.comparison else self.preview.unreadable
        try:
            return check_config(self.cluster, self.checksum) if self.checksum else None
        except Unreadable as error:
            return error.finding

    @property
    def checked(self) -> CheckedConfig | None:
        return self.reading if isinstance(self.reading, CheckedConfig) else None

    @property
    def unreadable(self) -> Finding | None:
        return self.reading if isinstance(self.reading, Finding) else None

    @cached_property
    def before(self) -> CheckedConfig | None:
        """The draft's base."""
        if (self.change or self.preview) and self.base and self.cluster.readable(self.base.checksum):
            return check_config(self.cluster, self.base.checksum)
        return None

    @cached_property
    def fallback(self) -> tuple[Revision, CheckedConfig] | None:
        """What to show while the config in view cannot be read: the draft's base, or what was last seen loaded."""
        for revision in (self.base, self.cluster.verified):
            if revision and self.cluster.readable(revision.checksum):
                return revision, check_config(self.cluster, revision.checksum)
        return None

    @cached_property
    def report(self) -> ChangeReport | None:
        return self.preview or (change_report(self.change) if self.change else None)

    @cached_property
    def findings(self) -> list[Finding]:
        if self.report:
            return self.report.findings
        if self.checked is None:
            return [self.unreadable] if self.unreadable else []
        return [*self.checked.verdict.findings, *self.cluster.running_version.warnings()]

    @cached_property
    def overlaps(self) -> list[tuple[Change, list[str]]]:
        return overlapping(self.change) if self.change else []

    @property
    def waiting(self) -> list[Rollout]:
        return list(self.cluster.rollouts.filter(state=Rollout.State.DRAINING).select_related("by")[:5])

    @cached_property
    def partitions(self) -> list[str]:
        return [queue.partition for queue in self.checked.document.queues if not queue.path] if self.checked else []

    @cached_property
    def partition(self) -> str:
        asked = self.query.get("partition", "")
        return asked if asked in self.partitions else next(iter(self.partitions), "")

    @cached_property
    def labels(self) -> list[str]:
        """The labels that nodes carry or the config names, and the one in view."""
        shares = self.checked.verdict.shares.values() if self.checked else ()
        nodes = self.cluster.environment.nodes or ()
        return sorted({"", self.label, *(label for each in shares for label in each), *(node.label for node in nodes)})

    @property
    def tab(self) -> str:
        """The editing page, other than the tree, that a request came from."""
        tab = self.query.get("tab", "")
        return tab if tab in ("file", "placement", "grid", "routing") else ""

    @property
    def label(self) -> str:
        return self.query.get("label", "")

    @cached_property
    def selected(self) -> QueueId | None:
        if self.checked is None or "queue" not in self.query:
            return None
        queue = self.checked.document.child_id(QueueId(self.partition, ""), self.query.get("queue", ""))
        if queue in self.checked.document.queues:
            return queue
        with suppress(Unresolved):
            return resolve(self.query.get("queue", ""), self.checked.document.queues, partition=self.partition)
        return None

    @cached_property
    def usable(self) -> Resources:
        total: dict[str, int] = {}
        for node in self.cluster.environment.nodes or ():
            for name, amount in node.usable.items():
                total[name] = total.get(name, 0) + amount
        # Every page shows this, so the config is read only if the nodes have something else.
        live = self.cluster.live if total != units.only(total, ()) else None
        readable = live and self.cluster.readable(live.checksum)
        return units.only(total, other_resources(check_config(self.cluster, readable.checksum)) if readable else ())

    @property
    def has_nodes(self) -> bool:
        return bool(QueueTree.of(self.cluster.scheduler))

    @property
    def loads_at_start(self) -> bool:
        return bool(Startup.of(self.cluster.scheduler))

    @property
    def ready_nodes(self) -> int:
        return sum(node.ready is not False for node in self.cluster.environment.nodes or ())

    @property
    def own_checksum(self) -> str:
        """What the scheduler should report for the live revision."""
        document = self.cluster.readable(self.cluster.live.checksum) if self.cluster.live else None
        return expected_checksum(self.cluster.scheduler, document) if document else ""

    def link(self, route: str = "cluster", *arguments: str, **changed: object) -> str:
        kept: dict[str, object] = {name: self.query[name] for name in KEPT if self.query.get(name)}
        if self.change or self.query.get("change") in (LIVE, NEW):
            kept["change"] = self.chosen
        query = urlencode({name: value for name, value in {**kept, **changed}.items() if value is not None})
        return reverse(route, args=[self.cluster.name, *arguments]) + (f"?{query}" if query else "")

    def here(self, route: str, tab: str = "") -> str:
        """Another route, with all that this page has in view. A form's own fields say which draft it edits."""
        return self.link(route, change=None, tab=tab or None, **self.view)

    @property
    def view(self) -> dict[str, str]:
        return {name: str(self.query[name]) for name in ("queue", "panel", "key") if name in self.query}


def _latest_draft(user: User, cluster: Cluster) -> Change | None:
    own = cluster.changes.filter(author=user, requested=False)
    drafts = own.select_related("current__base", "author").filter(state=Change.State.DRAFT)
    return drafts.exclude(current__config=F("current__base__config")).order_by("-updated").first()
