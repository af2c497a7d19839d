import zlib
from datetime import timedelta
from functools import cached_property, lru_cache
from typing import Any

import msgspec
from django.conf import settings
from django.db import models
from django.urls import reverse

from queueadmin import clock
from queueadmin.accounts.models import User
from queueadmin.audit.hidden_text import Hidden, hidings
from queueadmin.clusters.analysis import document_cache
from queueadmin.connectors.base import Connector, Mode
from queueadmin.core.document import Document, checksum
from queueadmin.core.findings import Unreadable
from queueadmin.core.scheduler import Scheduler
from queueadmin.core.snapshot import Environment, HostRole, Snapshot
from queueadmin.schedulers.running_version import RunningVersion, running_version

NAME = r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}"


class Blob(models.Model):
    """A config's exact bytes, compressed, once per checksum. Rows elsewhere call their link to it `config`."""

    append_only = True

    checksum = models.CharField(max_length=64, primary_key=True)
    packed = models.BinaryField()

    def __str__(self) -> str:
        return self.checksum

    @classmethod
    def keep(cls, data: bytes) -> str:
        blob, _ = cls.objects.get_or_create(checksum=checksum(data), defaults={"packed": lambda: zlib.compress(data)})
        return blob.checksum

    @staticmethod
    def read(checksum: str) -> bytes:
        return zlib.decompress(Blob.objects.get(pk=checksum).packed)


class Cluster(models.Model):
    name = models.CharField(max_length=64, unique=True)
    kind = models.CharField(max_length=32)
    version = models.CharField(max_length=64)
    """As clusters.toml or the upload gave it. `running_version` is the one that counts."""
    reported_version = models.CharField(max_length=64, blank=True, default="")
    """The last version that the scheduler reported."""
    accepted_line = models.CharField(max_length=16, blank=True, default="")
    """The untested line, such as 2.10, on which clusters.toml allows writes."""
    connector = models.CharField(max_length=32, blank=True)
    """The connector's type. Empty for an offline cluster."""
    simulated = models.BooleanField(default=False)
    mode = models.CharField(max_length=16, default=Mode.AUTOMATIC.value)
    can_restart = models.BooleanField(default=True)
    can_end_applications = models.BooleanField(default=False)
    forge = models.CharField(max_length=16, blank=True, default="")
    """Where each step needs a pull request: the server on which people merge it, such as GitLab."""
    own_file_name = models.TextField(blank=True, default="")
    """The file of the user's own that has the config, such as values.yaml, if the connector reads one."""
    live = models.ForeignKey("Revision", models.PROTECT, null=True, related_name="+")
    """The newest revision: what is stored on the cluster."""
    verified = models.ForeignKey("Revision", models.PROTECT, null=True, related_name="+")
    """The newest revision known to have been loaded. Only this one is ever restored."""
    writer = models.ForeignKey("rollouts.Rollout", models.PROTECT, null=True, related_name="+", db_column="writer")
    """The rollout that holds the write lease."""
    lease = models.BigIntegerField(default=0)
    """Grows whenever the lease is taken, so that a poll can tell that a write overlapped it."""
    hold = models.TextField(blank=True)
    """Why no change may roll out until an operator releases the hold."""
    stale_standbys = models.JSONField(default=dict)
    """The start mark of each standby that cannot take over until it is restarted, by host."""
    poll_due = models.DateTimeField(default=clock.now, db_index=True)
    paused = models.TextField(blank=True, default="")
    """Why nothing at all is written to it until an operator resumes it, as after a restore."""
    archived = models.DateTimeField(null=True)
    former_names = models.JSONField(default=list)
    """Audit events keep the name that they were written with, so no other cluster may take one of these."""
    entry = models.JSONField(null=True)
    """What its table in clusters.toml last said, as an `EntrySummary`."""

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("cluster", args=[self.name])

    @staticmethod
    def abilities(connector: Connector[Any]) -> dict[str, object]:
        """The fields that copy what its connector can do, so that no request needs the connector."""
        mode = connector.options.mode
        return {
            "simulated": connector.simulated,
            "mode": mode.value,
            "can_restart": connector.can_restart or mode == Mode.MANUAL,
            "can_end_applications": connector.can_end_applications and mode == Mode.AUTOMATIC,
            "forge": connector.pull_requests.forge if connector.pull_requests else "",
            "own_file_name": connector.own_file_name if mode == Mode.MANUAL else "",
        }

    @property
    def names(self) -> list[str]:
        return [self.name, *self.former_names]

    @property
    def offline(self) -> bool:
        return not self.connector

    @property
    def running_version(self) -> RunningVersion:
        return running_version(self.kind, self.version, self.reported_version)

    @property
    def scheduler(self) -> Scheduler[Any]:
        return self.running_version.scheduler

    @cached_property
    def observed(self) -> "Observation":
        return getattr(self, "observation", None) or Observation()

    @property
    def environment(self) -> Environment:
        return Environment.of(self.observed.snapshot)

    def document(self, checksum: str) -> Document:
        """Raises Unreadable."""
        if checksum in self.hidden:
            raise Unreadable("hidden", self.hidden[checksum], refused=None)
        return document_cache.parsed(self.scheduler, checksum, Blob.read)

    @cached_property
    def hidden(self) -> dict[str, str]:
        """By checksum: what is said in place of each config that an admin has hidden."""
        return {
            checksum: f"{event.actor} has hidden this text: {event.why}"
            for event in hidings(self.names)
            for checksum in event.details["checksums"]
        }

    def file(self, checksum: str) -> bytes:
        """A config's bytes, for a person. Raises Hidden."""
        if checksum in self.hidden:
            raise Hidden(self.hidden[checksum])
        return Blob.read(checksum)

    def parsed(self, data: bytes) -> Document:
        """The same, of bytes that may not be stored yet."""
        return document_cache.parsed(self.scheduler, checksum(data), lambda _: data)

    def remember(self, document: Document) -> bytes:
        """Its bytes, for a document that is about to be stored. It need not be parsed again then."""
        document_cache.keep(self.scheduler, document)
        return document.data

    def readable(self, checksum: str) -> Document | None:
        try:
            return self.document(checksum)
        except Unreadable:
            return None

    def people(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name, role in dict.fromkeys(
            self.grants.order_by("user__username", "id").values_list("user__username", "role")
        ):
            found.setdefault(name, []).append(role)
        return found

    def text(self, checksum: str) -> str:
        return self.scheduler.decode(self.file(checksum))


class Role(models.TextChoices):
    VIEWER = "viewer"
    EDITOR = "editor"
    APPROVER = "approver"
    OPERATOR = "operator"
    ADMIN = "admin"


class Grant(models.Model):
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="grants")
    user = models.ForeignKey(User, models.CASCADE, related_name="grants")
    role = models.CharField(max_length=16, choices=Role)
    group = models.CharField(max_length=255, blank=True, default="")
    """The directory group that it comes from. Empty when it was granted to the person."""

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["cluster", "user", "role", "group"], name="one_grant_per_role_and_group")
        ]

    def __str__(self) -> str:
        return f"{self.user} is {self.role} of {self.cluster}"


class Origin(models.TextChoices):
    IMPORT = "import", "Imported"
    ROLLOUT = "rollout", "Rolled out"
    OUTSIDE = "outside", "Outside edit"


class Revision(models.Model):
    append_only = True

    cluster = models.ForeignKey(Cluster, models.PROTECT, related_name="revisions")
    number = models.PositiveIntegerField()
    config = models.ForeignKey(Blob, models.PROTECT, related_name="+")
    parent = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    origin = models.CharField(max_length=16, choices=Origin)
    author = models.CharField(max_length=150)
    reason = models.TextField()
    summary = models.TextField()
    change = models.ForeignKey("changes.Change", models.PROTECT, null=True, related_name="+", db_column="change")
    commit = models.CharField(max_length=12, blank=True, default="")
    """The start of the id of the git commit that it was imported from."""
    readable = models.BooleanField(default=True)
    """Whether its config could be parsed when it was stored."""
    created = models.DateTimeField()

    class Meta:
        ordering = ["-number"]
        indexes = [
            models.Index(fields=["cluster", "created"]),
            models.Index(fields=["cluster", "origin", "created"]),
            models.Index(fields=["cluster", "config", "number"]),
        ]
        constraints = [models.UniqueConstraint(fields=["cluster", "number"], name="revisions_are_numbered")]

    def __str__(self) -> str:
        return f"r{self.number}"

    def get_absolute_url(self) -> str:
        return reverse("revision", args=[self.cluster.name, self.number])

    @property
    def checksum(self) -> str:
        return self.config_id


class Touch(models.Model):
    """An index of what each revision changed, for history per queue and blame. An empty key is the queue itself."""

    revision = models.ForeignKey(Revision, models.PROTECT, related_name="touches")
    partition = models.TextField()
    queue = models.TextField(db_index=True)
    key = models.TextField()

    def __str__(self) -> str:
        return f"{self.queue} {self.key}"


class Drift(models.Model):
    """A run of outside edits that changed what the config means."""

    class State(models.TextChoices):
        OPEN = "open"
        KEPT = "kept"
        UNDOING = "undoing"
        GONE = "gone"
        """The settings are as they were before it."""

    cluster = models.ForeignKey(Cluster, models.PROTECT, related_name="drifts", db_index=False)
    before = models.ForeignKey(Revision, models.PROTECT, related_name="+")
    after = models.ForeignKey(Revision, models.PROTECT, related_name="+")
    summary = models.TextField()
    state = models.CharField(max_length=16, choices=State, default=State.OPEN)
    change = models.ForeignKey("changes.Change", models.PROTECT, null=True, related_name="+", db_column="change")
    """The change that proposes to undo it."""
    found = models.DateTimeField(default=clock.now)

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["cluster", "state"])]

    def __str__(self) -> str:
        return f"{self.before} to {self.after}"


class StrayFile(models.Model):
    """A file that was found on one host and is not a revision. It is saved, because a write may replace it."""

    cluster = models.ForeignKey(Cluster, models.PROTECT, related_name="strays")
    host = models.TextField()
    config = models.ForeignKey(Blob, models.PROTECT, related_name="+")
    found = models.DateTimeField(default=clock.now)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.config_id[:8]} of {self.host}"

    def get_absolute_url(self) -> str:
        return reverse("stray", args=[self.cluster.name, self.pk])


class Observation(models.Model):
    """What the scheduler last reported, and how the last attempt to ask it went."""

    cluster = models.OneToOneField(Cluster, models.CASCADE, primary_key=True)
    packed = models.BinaryField(default=b"")
    digest = models.CharField(max_length=64, blank=True)
    at = models.DateTimeField(null=True)
    mismatches = models.JSONField(default=list)
    """Where the scheduler differs from the live revision."""
    error = models.TextField(blank=True)
    failures = models.PositiveIntegerField(default=0)
    """How many polls in a row have failed."""
    odd_copies = models.JSONField(default=dict)
    """By host: the `checksum` and `problem` of a copy that differs. One that cannot be read has no checksum."""
    down = models.JSONField(default=dict)
    """Why each host that is down does not answer. It is in the snapshot too, which lists do not load."""
    announced = models.CharField(max_length=64, blank=True)
    """The checksum of the config that was last announced as stored but not loaded, while that lasts."""
    misfit = models.TextField(blank=True, default="")
    """Why the live revision's guarantees do not fit the nodes, if they do not."""
    measured = models.CharField(max_length=129, blank=True, default="")
    """The config and the cluster's size that `misfit` is about, as two checksums."""
    misfit_due = models.DateTimeField(null=True)
    """When to announce that the cluster has shrunk, unless it has grown back by then."""
    loads = models.JSONField(null=True)
    """The scheduler's loads that are accounted for, as a `LoadRecord`."""
    doubt = models.TextField(blank=True, default="")
    """Why the scheduler may be running something other than the verified revision, although its queues match."""
    suspect = models.CharField(max_length=64, blank=True, default="")
    """The checksum of stored files that looked half written at the last poll. The next one decides."""
    faults = models.JSONField(default=list)
    """The errors in the scheduler's other settings. They are read with the config, so also while it is down."""

    def __str__(self) -> str:
        return f"observation of {self.cluster}"

    @cached_property
    def snapshot(self) -> Snapshot | None:
        return _unpacked(bytes(self.packed), self.cluster.scheduler) if self.digest else None

    @property
    def overdue(self) -> bool:
        return bool(self.at and clock.now() - self.at > timedelta(seconds=max(120, 4 * settings.POLL_SECONDS)))

    def take(self, snapshot: Snapshot) -> None:
        self.down = {host.name: host.problem for host in snapshot.hosts if host.role == HostRole.DOWN}
        encoded = msgspec.json.encode(snapshot)
        self.packed, self.digest = zlib.compress(encoded), checksum(encoded)
        self.snapshot, self.at, self.error, self.failures = snapshot, clock.now(), "", 0


@lru_cache(maxsize=8)
def _unpacked(packed: bytes, scheduler: Scheduler[Any]) -> Snapshot:
    return msgspec.json.decode(zlib.decompress(packed), type=scheduler.snapshot_type)
