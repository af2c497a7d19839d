"""A server with a long history: at scale 1, a cluster of 500 queues, 1,000 revisions, 10,000 events and 20 others."""

from collections.abc import Callable
from typing import NamedTuple

from django.conf import settings
from django.db import connection, transaction

from queueadmin import clock
from queueadmin.accounts.models import User
from queueadmin.audit.models import Act, Event, Head
from queueadmin.changes.actions.open import open_change
from queueadmin.changes.models import State
from queueadmin.changes.versions import add_version
from queueadmin.clusters import inventory
from queueadmin.clusters.models import Blob, Cluster, Grant, Origin, Revision, Touch
from queueadmin.clusters.observing import poll
from queueadmin.schedulers import scheduler_for
from tests.benchmarks import yarn_check, yunikorn_check
from tests.flows import CONFIG, clusters_toml

BUSY_LEAF = 400


class Kind(NamedTuple):
    version: str
    big_config: Callable[[int], bytes]
    key: str
    """A setting that every leaf has."""
    as_generated: bytes
    as_edited: bytes

    def edited(self, config, leaf, value):
        before = config.split(self.as_generated, leaf + 1)
        return self.as_generated.join(before[:-1]) + self.as_edited % value + before[-1]


KINDS = {
    "yarn": Kind("3.4.2", yarn_check.big_config, "user-limit-factor", b"<value>2</value>", b"<value>%d</value>"),
    "yunikorn": Kind("1.8.0", yunikorn_check.big_config, "resources.max.vcore", b"vcore: 10\n", b"vcore: %dm\n"),
}


@transaction.atomic
def fill(scheduler, scale, changes):
    """Returns how much the revisions made the database grow, as a part of their raw size."""
    kind, count = KINDS[scheduler], 1000 * scale
    usual, latest = kind.big_config(500), kind.big_config(500 * scale)
    live = kind.edited(latest, BUSY_LEAF, count + 2)
    small = {f"small{number}": ("yarn", CONFIG) for number in range(20 * scale)}
    _connect({"big": (scheduler, live), **small})
    big, empty = Cluster.objects.get(name="big"), _database_size()
    contents = (kind.edited(latest if n > count - 100 else usual, BUSY_LEAF, n + 2) for n in range(1, count + 1))
    raw = _add_revisions(big, kind, contents)
    stored = _database_size() - empty
    author, reader = (User.objects.create(username=name) for name in ("author", "reader"))
    for cluster in Cluster.objects.all():
        Grant.objects.bulk_create(Grant(cluster=cluster, user=user, role="admin") for user in (author, reader))
        poll(cluster.pk)
    _add_events(10_000 * scale)
    open_change(big.pk, by=reader, title="edit", reason=kind.key)
    for title, base in (("review", count), ("merge", count - 1)):
        for number in range(changes):
            change = open_change(big.pk, by=author, title=title, base=base)
            add_version(change, kind.edited(Blob.read(change.version.checksum), number, 3), by=author, note="Edited")
            change.state = State.IN_REVIEW
            change.save()
    return {"stored": stored / raw}


def _connect(clusters):
    for name, (scheduler, content) in clusters.items():
        (folder := settings.HOME / "simulated" / name).mkdir(parents=True)
        (folder / scheduler_for(scheduler).filename).write_bytes(content)
    tables = {name: (f"{kind}:{KINDS[kind].version}", {"type": "simulated"}) for name, (kind, _) in clusters.items()}
    (settings.HOME / "clusters.toml").write_text(clusters_toml(tables))
    inventory.sync()


def _database_size():
    with connection.cursor() as cursor:
        return cursor.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()[0]


def _add_revisions(cluster, kind, contents):
    """Straight into the tables, since parsing each one would take an hour."""
    raw = 0
    for number, content in enumerate(contents, 1):
        raw += len(content)
        cluster.live = cluster.verified = Revision.objects.create(
            cluster=cluster,
            number=number,
            config_id=Blob.keep(content),
            parent=cluster.live,
            origin=Origin.ROLLOUT,
            author="author",
            reason=f"Another {kind.key}",
            summary="1 queue changed",
            created=clock.now(),
        )
        Touch.objects.create(revision=cluster.live, queue="root.team4.group4.job0", key=kind.key)
    cluster.save()
    return raw


def _add_events(count):
    head, events = Head.objects.get(), []
    for _ in range(count):
        words = {"actor": "author", "source": "127.0.0.1", "cluster": "big", "summary": "Edited", "details": {}}
        events.append(event := Event(number=head.number + 1, at=clock.now(), action=Act.CHANGE_EDITED.value, **words))
        event.seal(head.hash)
        head.number, head.hash = event.number, event.hash
    Event.objects.bulk_create(events)
    head.save()
