"""clusters.toml: the only source of addresses, commands and credentials."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import msgspec
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import transaction
from django.dispatch import Signal

from queueadmin.audit.models import Act
from queueadmin.audit.record import record
from queueadmin.clusters.models import NAME, Cluster
from queueadmin.clusters.slips import explain
from queueadmin.connectors import TYPES
from queueadmin.connectors.base import Connector, Target, Unreachable
from queueadmin.schedulers import scheduler_for


class _Table(msgspec.Struct, forbid_unknown_fields=True):
    scheduler: str
    connector: dict[str, Any]


class _File(msgspec.Struct, forbid_unknown_fields=True):
    clusters: dict[str, Any] = {}


@dataclass(frozen=True)
class Entry:
    kind: str
    version: str
    type: str
    connector: Connector[Any]


@dataclass(frozen=True)
class Slip:
    """A cluster's table that cannot be used."""

    message: str


_loaded: dict[str, Entry] = {}

connecting = Signal()
"""An offline `cluster` is becoming a real one. The apps above this one take back what they allowed on it."""


def read() -> dict[str, Entry | Slip]:
    """Raises ImproperlyConfigured only for a file that cannot be taken apart into clusters."""
    found: dict[str, Entry | Slip] = {}
    for path in [*settings.CLUSTER_FILES, *filter(Path.exists, settings.OPTIONAL_CLUSTER_FILES)]:
        try:
            tables = msgspec.convert(tomllib.loads(path.read_text("utf-8-sig")), _File).clusters
        except (OSError, ValueError, msgspec.ValidationError) as error:
            raise ImproperlyConfigured(f"{path}: {error}") from error
        for name, table in tables.items():
            try:
                found[name] = _entry(name, table)
            except ValueError as error:
                found[name] = Slip(f"{path}, [clusters.{name}]: {error}")
    return found


def load() -> dict[str, Entry]:
    """A process keeps what it read, so a half-saved file cannot disturb a rollout."""
    found = read()
    if slips := [each.message for each in found.values() if isinstance(each, Slip)]:
        raise ImproperlyConfigured("\n".join(slips))
    entries = {name: each for name, each in found.items() if isinstance(each, Entry)}
    _loaded.clear()
    _loaded.update(entries)
    return entries


def connector_for(cluster: Cluster) -> Connector[Any]:
    if cluster.name not in _loaded:
        raise Unreachable(f"{cluster} is not in this server's clusters.toml. Put it back and restart queueadmin.")
    return _loaded[cluster.name].connector


@transaction.atomic
def sync() -> None:
    """Give each cluster of the files its row. An offline cluster of the same name becomes connected."""
    for name, entry in load().items():
        cluster = Cluster.objects.filter(name=name).first() or Cluster(name=name, kind=entry.kind)
        if cluster.kind != entry.kind:
            raise ImproperlyConfigured(f"{name} has a history as a {cluster.kind} cluster. Use another name.")
        wanted = {
            "version": entry.version,
            "connector": entry.type,
            **Cluster.abilities(entry.connector),
        }
        if any(getattr(cluster, field) != value for field, value in wanted.items()):
            # A worker elsewhere may be moving the live revision and the lease meanwhile.
            only = None if cluster.offline else list(wanted)
            if cluster.pk and cluster.offline:
                _forget_offline_life(cluster)
            for field, value in wanted.items():
                setattr(cluster, field, value)
            cluster.save(update_fields=only)
            summary = f"{cluster.scheduler.title} {entry.version} through the {entry.type} connector"
            record(Act.CLUSTER_SAVED, summary, cluster=cluster)


def _forget_offline_life(cluster: Cluster) -> None:
    """Any editor can upload under any name. That must give no rights on a real cluster, and proves no load."""
    if people := cluster.people():
        record(Act.ROLES_SET, "All roles were dropped, as the cluster is now connected", cluster=cluster, were=people)
    cluster.grants.all().delete()
    cluster.verified = None
    connecting.send(Cluster, cluster=cluster)


def _entry(name: str, written: object) -> Entry:
    try:
        table = msgspec.convert(written, _Table)
    except msgspec.ValidationError as error:
        raise ValueError(explain(error, _Table)) from error
    if not re.fullmatch(NAME, name):
        raise ValueError("a cluster's name has up to 64 letters, digits, dots, dashes and underscores")
    kind, _, version = table.scheduler.partition(":")
    scheduler = scheduler_for(kind, version)
    if not version:
        raise ValueError(f'give the version too, as in scheduler = "{kind}:{scheduler.version}"')
    type_name = str(table.connector.pop("type", ""))
    if type_name not in TYPES:
        raise ValueError(f"the connector's type must be one of: {', '.join(TYPES)}")
    family: type[Connector[Any]] = resolve_name(TYPES[type_name])
    if family.kinds and kind not in family.kinds:
        raise ValueError(f"the {type_name} connector cannot serve {kind}")
    try:
        options = msgspec.convert(table.connector, family.options_type)
    except msgspec.ValidationError as error:
        raise ValueError(f"in its connector, {explain(error, family.options_type)}") from error
    return Entry(kind, version, type_name, family(options, Target(name, scheduler, settings.HOME)))
