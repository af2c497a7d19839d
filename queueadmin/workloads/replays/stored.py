"""Asking for a replay, and finding its answer. The caller checks the reader's role."""

from datetime import timedelta
from importlib.metadata import version
from typing import Any

import msgspec
from django.db.models import QuerySet

from queueadmin import clock
from queueadmin.accounts.models import User
from queueadmin.clusters.models import Cluster
from queueadmin.core.document import checksum
from queueadmin.core.parts.replaying import Replaying
from queueadmin.refusals import Refusal
from queueadmin.workloads.models import Calculation
from queueadmin.workloads.now import recorder_of
from queueadmin.workloads.replays.questions import LAST_WEEK, Question, Window

RELEASE = version("queueadmin")
MOST_PER_PERSON = 4
MOST_UNFINISHED = 50
"""Of those that people asked for."""
MOST_KEPT = 200
"""For each cluster, of those that people asked for."""
KEPT = timedelta(days=7)
SHORTEST_LIFE, LONGEST_LIFE = timedelta(minutes=2), timedelta(days=1)
BASIS_LIFE = timedelta(minutes=30)
"""Where nodes come and go all day, an answer still lasts this long."""


class Busy(Refusal):
    status = 429


def why_not(cluster: Cluster) -> str:
    if not Replaying.of(cluster.scheduler):
        return f"{cluster.scheduler.title} {Replaying.when_missing}"
    if cluster.offline:
        return f"{cluster} is offline, so it has no recorded jobs to replay."
    if cluster.archived:
        return f"{cluster} is archived."
    if cluster.live_id is None or recorder_of(cluster).at is None:
        return f"No jobs of {cluster} are recorded yet, so there is nothing to replay."
    return ""


def find(cluster: Cluster, question: Question[Any], window: Window = LAST_WEEK) -> Calculation | None:
    return Calculation.objects.filter(cluster=cluster, key=_key(question, window)).first()


def ask(
    cluster: Cluster,
    question: Question[Any],
    window: Window = LAST_WEEK,
    *,
    by: User | None,
    subject: str = "",
    delay: float = 0,
) -> Calculation:
    """What the server itself asks for goes first. Unfinished work on other configs of the `subject` is dropped."""
    row, configs = find(cluster, question, window), list(question.configs())
    if subject:
        drop_superseded(subject, configs)
    due = clock.now() + timedelta(seconds=delay)
    queued = {"state": Calculation.State.WAITING, "due": due, "by": by, "subject": subject, "progress": 0, "tries": 0}
    if row is None:
        if by and (why := _why_busy(by)):
            raise Busy(why)
        asked = {
            "kind": f"{type(question).__module__}.{type(question).__name__}",
            "question": msgspec.to_builtins(question),
            "window": msgspec.to_builtins(window),
            "configs": configs,
        }
        return Calculation.objects.get_or_create(cluster=cluster, key=_key(question, window), defaults=asked | queued)[
            0
        ]
    same = Calculation.objects.filter(pk=row.pk, attempt=row.attempt)
    if row.unfinished and row.by_id and by is None:
        same.update(by=None)
    elif not row.unfinished and _is_outdated(row, cluster) and not (by and _why_busy(by)):
        same.filter(due=None).update(**queued)
        return same.first() or row
    return row


def unfinished() -> QuerySet[Calculation]:
    return Calculation.objects.filter(due__isnull=False)


def drop_superseded(subject: str, configs: list[str]) -> None:
    """A worker that is running one of them notices within a moment, and stops."""
    rows = unfinished().filter(subject=subject).values_list("pk", "configs")
    if ids := [pk for pk, own in rows if own != configs]:
        Calculation.objects.filter(pk__in=ids).delete()


def basis_of(cluster: Cluster) -> str:
    environment = cluster.environment
    nodes = sorted((node.partition, node.label, sorted(node.capacity.items())) for node in environment.nodes or ())
    return checksum(msgspec.json.encode((cluster.scheduler.version, nodes, environment.site), order="sorted"))


def expire() -> None:
    done = Calculation.objects.filter(due=None)
    old = set(done.filter(finished__lt=clock.now() - KEPT).values_list("pk", flat=True))
    asked = done.filter(by__isnull=False)
    for cluster in set(asked.values_list("cluster", flat=True)):
        old.update(asked.filter(cluster=cluster).order_by("-finished").values_list("pk", flat=True)[MOST_KEPT:])
    for pk in old:
        done.filter(pk=pk).delete()


def _key(question: Question[Any], window: Window) -> str:
    return checksum(
        msgspec.json.encode((RELEASE, type(question).__module__, type(question).__name__, question, window))
    )


def _why_busy(by: User) -> str:
    if unfinished().filter(by=by).count() >= MOST_PER_PERSON:
        return f"You already have {MOST_PER_PERSON} replays that are not finished. Try again when one has finished."
    if unfinished().filter(by__isnull=False).count() >= MOST_UNFINISHED:
        return f"{MOST_UNFINISHED} replays are waiting for a worker. Try again later."
    return ""


def _is_outdated(row: Calculation, cluster: Cluster) -> bool:
    """The shorter the history that it had, the sooner there is noticeably more."""
    assert row.finished
    covered = timedelta(seconds=row.period.end - row.period.start if row.period else 0)
    life = LONGEST_LIFE if row.too_large else min(LONGEST_LIFE, max(SHORTEST_LIFE, covered / 7))
    if row.problem and not row.too_large:
        life = min(life, BASIS_LIFE)
    if not clock.within(life, row.finished):
        return True
    return not clock.within(BASIS_LIFE, row.finished) and row.basis != basis_of(cluster)
