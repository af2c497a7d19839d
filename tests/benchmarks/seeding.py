"""A server with a long history: at scale 1, a cluster of 500 queues, 1,000 revisions, 10,000 events and 20 others."""

from django.conf import settings
from django.db import transaction
from django.db.models import Sum
from django.db.models.functions import Length

from queueadmin import clock
from queueadmin.accounts.models import User
from queueadmin.audit.models import Act, Event, Head
from queueadmin.changes.actions.open import open_change
from queueadmin.changes.models import State
from queueadmin.changes.versions import add_version
from queueadmin.clusters import inventory
from queueadmin.clusters.models import Blob, Cluster, Grant, Origin, Revision, Touch
from queueadmin.clusters.observing import poll
from tests.benchmarks.yarn_check import big_config
from tests.flows import CONFIG, clusters_toml

FACTOR = b"<value>2</value>"


def edited(config, position, value):
    """With another user limit factor in the leaf at that position."""
    before = config.split(FACTOR, position + 1)
    return FACTOR.join(before[:-1]) + b"<value>%d</value>" % value + before[-1]


@transaction.atomic
def fill(scale, changes):
    """Returns the stored size of the revisions, as a part of their raw size."""
    usual, latest, count = big_config(500), big_config(500 * scale), 1000 * scale
    files = {"big": edited(latest, 400, count + 2), **{f"small{number}": CONFIG for number in range(20 * scale)}}
    for name, content in files.items():
        (folder := settings.HOME / "simulated" / name).mkdir(parents=True)
        (folder / "capacity-scheduler.xml").write_bytes(content)
    tables = dict.fromkeys(files, ("yarn:3.4.2", {"type": "simulated"}))
    (settings.HOME / "clusters.toml").write_text(clusters_toml(tables))
    inventory.sync()
    big = Cluster.objects.get(name="big")
    raw = _add_revisions(big, (edited(latest if n > count - 100 else usual, 400, n + 2) for n in range(1, count + 1)))
    packed = Blob.objects.aggregate(size=Sum(Length("packed")))["size"]
    author, reader = (User.objects.create(username=name) for name in ("author", "reader"))
    for cluster in Cluster.objects.all():
        Grant.objects.bulk_create(Grant(cluster=cluster, user=user, role="admin") for user in (author, reader))
        poll(cluster.pk)
    _add_events(10_000 * scale)
    open_change(big.pk, by=reader, title="edit")
    for title, base in (("review", count), ("merge", count - 1)):
        for number in range(changes):
            change = open_change(big.pk, by=author, title=title, base=base)
            add_version(change, edited(Blob.read(change.version.checksum), number, 3), by=author, note="Edited")
            change.state = State.IN_REVIEW
            change.save()
    return {"stored": packed / raw}


def _add_revisions(cluster, contents):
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
            reason="Another user limit factor",
            summary="1 queue changed",
            created=clock.now(),
        )
        Touch.objects.create(revision=cluster.live, queue="root.team4.group4.job0", key="user-limit-factor")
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
