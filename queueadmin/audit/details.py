"""Every key that an event's `details` can have. Old events keep their keys, so none is ever removed or retyped."""

from collections.abc import Mapping
from typing import NotRequired, TypedDict


class SettingEdit(TypedDict):
    """A setting that changed, or with `status` a queue that was added or removed."""

    queue: str
    status: NotRequired[str]
    key: NotRequired[str]
    old: NotRequired[str | None]
    new: NotRequired[str | None]


class AnnotationEdit(TypedDict):
    """An annotation of a Kubernetes namespace that changed."""

    namespace: str
    key: str
    old: str | None
    new: str | None


class EditDetails(TypedDict, total=False):
    edits: list[SettingEdit]
    more_edits: int


class ImportDetails(TypedDict, total=False):
    commit: str


class ReviewTerms(TypedDict):
    """What a review applies to, besides the file."""

    base: int
    restart: bool
    effects: list[str]
    until: str | None
    repeats: NotRequired[str]


PolicyValue = int | bool | str | dict[str, list[str]] | list[dict[str, str | list[str]]]


class Details(EditDetails, ImportDetails, total=False):
    # Accounts and roles
    changed: list[str] | Mapping[str, bool | str | dict[str, PolicyValue]]
    group: str
    joined: list[str]
    left: list[str]
    members: list[str]
    password_set: bool
    provider: str
    read_only: bool
    roles: list[str]
    tokens: int
    tokens_revoked: int
    were: dict[str, list[str]]
    # Changes
    at: str
    checksum: str | None
    code: str
    comment: str
    freeze: int
    queue_request: int
    reason: str
    replaced: dict[str, str]
    reviewer: str
    scheduled_by: str
    skipped: list[str]
    terms: ReviewTerms
    undo: int
    verdict: str
    version: int
    # Clusters
    annotations: list[AnnotationEdit]
    created: str
    drift: int
    hold: str
    host: str
    kept: list[int]
    kind: str
    moved: dict[str, dict[str, list[str]]]
    old: str
    partition: str
    revision: int
    was: str
    # Rollouts
    application: str
    applications: list[str | dict[str, str]]
    done: bool
    hosts: dict[str, str]
    pull_request: str
    rollout: int
    # Hidden text
    changes: list[int]
    checksums: list[str]
    events: dict[str, str]
    hiding: int
    revisions: list[int]
    # Refusals, exports and backups
    filters: dict[str, str]
    head: str
    made: str
    rationed: bool
    request: str
    resumed: bool
    status: int


class EventDetails(Details, total=False):
    """The keys depend on the event's `action`. `via` says whether a session or a token was used."""

    queues: list[str]
    via: str
    hidden: bool
