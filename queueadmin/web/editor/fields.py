"""A queue's form, built from the scheduler's catalogue, and how what is typed there becomes a value."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace

import msgspec

from queueadmin.core import units
from queueadmin.core.catalogue import Scope, Spec, Type
from queueadmin.core.comparison import CheckedConfig
from queueadmin.core.document import Address, QueueId, Value
from queueadmin.core.findings import Finding
from queueadmin.core.lines import group_names, words
from queueadmin.core.list_settings import Member, MemberKind, RecordsSpec
from queueadmin.core.operations.amounts import other_resources
from queueadmin.web.forms.editor import Widget
from queueadmin.web.specs import named, spec_of
from queueadmin.web.workspace import Workspace

SHORT_GROUP = 3
MAX_ASKED = 200
UNLABELLED = "on unlabelled nodes"
UNLESS_SET = "on unlabelled nodes, and labels without their own value"


def field_id(key: str) -> str:
    return f"f{hashlib.sha256(key.encode()).hexdigest()[:10]}"


@dataclass(frozen=True)
class Field:
    spec: Spec
    value: Value | None
    was: Value | None
    fallback: str
    """What applies while it is not set."""
    findings: list[Finding]
    nodes: str = ""
    """Which nodes it is about, where a label has a setting of its own for the same thing."""
    others: tuple[str, ...] = ()
    """The resources besides memory and cores."""
    asked: bool = False
    """A link led to it, so it is shown even if it is not set."""

    @property
    def id(self) -> str:
        return field_id(self.spec.key)

    @property
    def in_use(self) -> bool:
        return self.value is not None or self.was is not None or bool(self.findings) or self.asked

    @property
    def text(self) -> str:
        return "\n".join(self.value) if isinstance(self.value, tuple) else self.value or ""

    @property
    def widget(self) -> Widget:
        if isinstance(self.value, tuple) or (self.spec.type is Type.LIST and self.value is None):
            return Widget.LIST
        if "\n" in self.text:
            return Widget.LINES
        if self.spec.type is Type.ACL:
            # Separate fields would take a name with a tab or a semicolon in it for two.
            return Widget.TEXT if ";" in self.text or "\t" in self.text else Widget.ACL
        return Widget.CHOICE if self.choices else Widget.TEXT

    @property
    def records(self) -> str:
        """For a list whose items have fields: those, and each item's data, as JSON."""
        if not isinstance(self.spec, RecordsSpec) or isinstance(self.value, str):
            return ""
        items = [self.spec.read(item) for item in self.value or ()]
        members = [each for member in self.spec.members for each in self._inputs(member)]
        return msgspec.json.encode({"members": members, "items": items}).decode()

    def _inputs(self, member: Member) -> list[Member]:
        if member.kind != MemberKind.AMOUNTS:
            return [member]
        titles = {units.MEMORY: "Memory", units.VCORE: "Cores"} | {name: name for name in self.others}
        return [replace(member, kind=MemberKind.TEXT, label=title, resource=name) for name, title in titles.items()]

    @property
    def choices(self) -> list[str]:
        offered = ("true", "false") if self.spec.type is Type.BOOLEAN else self.spec.choices
        return list(dict.fromkeys([*offered, *([self.text] if self.text else [])])) if offered else []

    @property
    def acl(self) -> tuple[str, str]:
        users, _, groups = self.text.partition(" ")
        return ", ".join(words(users)), ", ".join(group_names(groups))


@dataclass(frozen=True)
class Group:
    title: str
    fields: list[Field]

    @property
    def used(self) -> int:
        return sum(field.value is not None for field in self.fields)

    @property
    def in_use(self) -> bool:
        return any(field.in_use for field in self.fields)

    @property
    def shown(self) -> list[Field]:
        return [field for field in self.fields if not self._folds(field)]

    @property
    def folded(self) -> list[Field]:
        return [field for field in self.fields if self._folds(field)]

    def _folds(self, field: Field) -> bool:
        """A long group that opens because something in it is set keeps its lesser settings out of the way."""
        wanted = field.in_use or field.spec.onboarding or field is self.fields[0]
        return not wanted and self.in_use and len(self.fields) > SHORT_GROUP

    @property
    def limiting(self) -> bool:
        """Does it have the usual limits, which are what to raise when work waits?"""
        return any(field.spec.onboarding and field.spec.type is not Type.ACL for field in self.fields)


def groups(workspace: Workspace, checked: CheckedConfig, queue: QueueId) -> list[Group]:
    document = checked.document
    offered = {spec.key: spec for spec in _offered(checked, queue, workspace.labels)}
    for address in document.settings:
        if address.owner == queue and address.key not in offered:
            offered[address.key] = spec_of(checked.scheduler, address.key)
    asked = workspace.query.get("key", "")
    if asked not in offered and any(_is_named_by(spec, asked) for spec in _specs(checked, queue)):
        offered[asked] = spec_of(checked.scheduler, asked)
    findings = [finding for finding in workspace.findings if finding.owner == queue]
    chosen = f"On {workspace.label} nodes"
    per_label = [spec for spec in checked.scheduler.catalogue() if spec.per_label and any(workspace.labels)]
    first = {spec.key.replace("*", workspace.label) for spec in per_label if workspace.label}
    # With no default of its own, a label's setting falls back on the plain one.
    nodes = {spec.key.partition("*.")[2]: UNLABELLED if spec.default else UNLESS_SET for spec in per_label}
    grouped: dict[str, list[Field]] = {chosen: []}
    others = other_resources(checked)
    for key, spec in offered.items():
        address = Address(*queue, key)
        was = (workspace.before.document if workspace.before else document).value(address)
        about = [finding for finding in findings if finding.setting == key]
        unset = fallback(checked, document.queues[queue].parent, spec)
        where = nodes.get(key, "") if queue.path else ""
        field = Field(spec, document.value(address), was, unset, about, where, others, key == asked)
        grouped.setdefault(chosen if key in first else spec.group, []).append(field)
    return [Group(title, fields) for title, fields in grouped.items() if fields]


def for_each_name(checked: CheckedConfig, spec: Spec, labels: Iterable[str] = ()) -> list[Spec]:
    """The setting itself, or with a `*` in its key, one for each node label or resource that is known."""
    if "*" not in spec.key:
        return [spec]
    names = filter(None, labels) if spec.per_label else other_resources(checked) if spec.resource else ()
    return [
        replace(spec, key=spec.key.replace("*", name), label=named(spec.label, name), resource=spec.resource and name)
        for name in names
    ]


def _offered(checked: CheckedConfig, queue: QueueId, labels: list[str]) -> list[Spec]:
    return [each for spec in _specs(checked, queue) for each in for_each_name(checked, spec, labels)]


def _is_named_by(spec: Spec, key: str) -> bool:
    """Such as one setting of a template, of which the form lists only those that are set."""
    return spec.key.endswith(".*") and key.startswith(spec.key[:-1]) and len(key) <= MAX_ASKED


def _specs(checked: CheckedConfig, queue: QueueId) -> list[Spec]:
    leaf = queue.path and checked.is_leaf(queue)
    scopes = (Scope.QUEUE, Scope.LEAF if leaf else Scope.PARENT) if queue.path else (Scope.PARTITION,)
    return [spec for spec in checked.scheduler.catalogue() if spec.scope in scopes]


def fallback(checked: CheckedConfig, parent: QueueId | None, spec: Spec) -> str:
    """What applies to a child of `parent` that does not set it."""
    document, above = checked.document, parent
    if parent and not spec.inherited:
        # A general setting with the same key and default is where the queue's default comes from.
        twin = (Scope.PARTITION, spec.key, spec.default)
        general = any((each.scope, each.key, each.default) == twin for each in checked.scheduler.catalogue())
        above = QueueId(parent.partition, "") if general else None
    while above:
        if isinstance(value := document.value(Address(*above, spec.key)), str):
            return f"{value.strip() or 'nobody'} ({f'from {above.path}' if above.path else 'general'})"
        above = document.queues[above].parent
    return f"{spec.default} (default)" if spec.default else ""
