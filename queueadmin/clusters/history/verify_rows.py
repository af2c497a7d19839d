"""Comparing revisions, reviews and comments with the events that were recorded with them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import Any

from django.apps import apps
from django.db import connection
from django.db.models import F, Max, Model, Value

from queueadmin.audit.chain import batches
from queueadmin.audit.models import Act, Event
from queueadmin.clusters.history.revisions import ACTS
from queueadmin.clusters.models import Cluster, Revision

Facts = dict[str, Any]
Entries = Iterable[tuple[str, Facts]]

VERDICTS: dict[str, str] = {
    Act.CHANGE_APPROVED: "approved",
    Act.CHANGES_ASKED: "changes_asked",
    Act.CONSENTED: "consented",
}


def revision_problems() -> Iterator[str]:
    yield from _compare(_stored_revisions, _recorded_revisions)
    clusters = Cluster.objects.values_list("pk", "name", "live__cluster", "live__number")
    for pk, name, own, live, newest in clusters.annotate(newest=Max("revisions__number")):
        if newest is not None and (own, live) != (pk, newest):
            yield f"The live revision of {name} is not its newest, r{newest}."


def review_problems() -> Iterator[str]:
    return _compare(_stored_reviews, _recorded_reviews)


def comment_problems() -> Iterator[str]:
    return _compare(_stored_comments, _recorded_comments)


def _compare(stored: Callable[[], Entries], recorded: Callable[[], Entries]) -> Iterator[str]:
    """A row and its event are committed together. So whichever is read first, the other must be there afterwards."""
    rows, events = _by_name(stored()), _by_name(recorded())
    for name, facts in rows.items():
        if name not in events:
            yield f"{name} has no event: it was added to the database directly."
        elif differing := [key for key, value in facts.items() if value != events[name][key]]:
            yield f"{name} differs from its event in: {', '.join(differing)}."
    if unmatched := [name for name in events if name not in rows]:
        rows = _by_name(stored())
        yield from (f"{name} is missing, though an event records it." for name in unmatched if name not in rows)


def _by_name(entries: Entries) -> dict[str, Facts]:
    """Someone can review one version twice, and comment often."""
    seen: Counter[str] = Counter()
    found = {}
    for name, facts in entries:
        seen[name] += 1
        found[name if seen[name] == 1 else f"{name} (no. {seen[name]})"] = facts
    return found


def _events(acts: Iterable[str]) -> Iterator[Event]:
    for batch in batches(Event.objects.filter(action__in=acts).defer("canonical")):
        yield from (event for event in batch if isinstance(event.details, dict))


def _has_column(model: type[Model], name: str) -> bool:
    """The database of an earlier release is verified as it is, before any migration."""
    with connection.cursor() as cursor:
        columns = connection.introspection.get_table_description(cursor, model._meta.db_table)
    return any(column.name == name for column in columns)


def _stored_revisions() -> Entries:
    rows = Revision.objects.annotate(
        name=F("cluster__name"), parent_name=F("parent__cluster__name"), parent_number=F("parent__number")
    )
    migrated = _has_column(Revision, "commit")
    for row in rows.defer("readable", *([] if migrated else ["commit"])).order_by("pk").iterator():
        facts = {
            "checksum": row.checksum,
            "parent": (row.parent_name, row.parent_number) if row.parent_id else None,
            "origin": row.origin,
            "author": row.author,
            "reason or summary": f"{row}: {row.reason} ({row.summary})",
            "change": row.change_id,
            "time": row.created and row.created.isoformat(),
        }
        yield f"Revision {row.number} of {row.name}", facts | ({"commit": row.commit} if migrated else {})


def _recorded_revisions() -> Entries:
    origins = {act.value: origin for origin, act in ACTS.items()}
    newest = _newest_names()
    for event in _events(origins):
        number, cluster = event.details.get("revision"), newest.get(event.cluster, event.cluster)
        facts = {
            "checksum": event.details.get("checksum"),
            "parent": (cluster, number - 1) if isinstance(number, int) and number > 1 else None,
            "origin": origins[event.action],
            "author": event.actor,
            "reason or summary": event.summary,
            "change": event.change,
            "time": event.details.get("created"),
            "commit": event.details.get("commit", _commit_in_summary(event)),
        }
        yield f"Revision {number} of {cluster}", facts


def _commit_in_summary(event: Event) -> str:
    """Events of the first release name the commit only there, and a sealed event cannot be migrated."""
    named = re.search(r"\(git commit ([0-9a-f]{12})\) \([^()]*\)\Z", event.summary)
    return named[1] if named and event.action == Act.IMPORTED else ""


def _newest_names() -> dict[str, str]:
    """For each former name of a cluster, as the events tell."""
    newest: dict[str, str] = {}
    for event in _events([Act.CLUSTER_RENAMED]):
        old = str(event.details.get("old"))
        newest = {name: event.cluster if now == old else now for name, now in {**newest, old: old}.items()}
    return newest


def _stored_reviews() -> Entries:
    # Looked up by name, since the app that holds reviews is built on this one.
    rows = apps.get_model("changes", "Review").objects.order_by("pk")
    columns = ("version__change", "version__number", "reviewer__username", "version__config", "decision", "comment")
    terms = {
        "base": "version__base__number",
        "restart": "version__restart",
        "effects": "effects",
        "until": "version__until",
    }
    migrated = _has_column(apps.get_model("changes", "Version"), "repeats")
    recurrence = F("version__repeats") if migrated else Value("")
    for row in rows.values_list(*columns, *terms.values(), recurrence).iterator():
        change, version, reviewer, checksum, verdict, comment, *values, repeats = row
        facts = {"checksum": checksum, "verdict": verdict, "comment": comment}
        plain = [each.isoformat() if isinstance(each, datetime) else each for each in values]
        agreed = dict(zip(terms, plain, strict=True)) | ({"repeats": repeats} if repeats else {})
        yield _review(reviewer, change, version), facts | {"terms": agreed}


def _recorded_reviews() -> Entries:
    """The event of a review that was carried over a merge names the reviewer and the verdict in its details."""
    replaced = {event.change: event.details.get("replaced") for event in _events([Act.FINGERPRINTS_REPLACED])}
    for event in _events([*VERDICTS, Act.REVIEW_CARRIED]):
        said = event.details
        facts = {
            "checksum": said.get("checksum"),
            "verdict": VERDICTS.get(event.action) or said.get("verdict"),
            "comment": event.summary if event.action == Act.CHANGES_ASKED else said.get("comment", ""),
            "terms": _upgraded(said.get("terms"), replaced.get(event.change)),
        }
        yield _review(said.get("reviewer", event.actor), event.change, said.get("version")), facts


def _review(reviewer: str, change: object, version: object) -> str:
    return f"The review by {reviewer} of version {version} of change {change}"


def _upgraded(terms: Any, replaced: Any) -> Any:
    """An upgrade that gave the effects new fingerprints says so in an event of its own."""
    if not (isinstance(terms, dict) and isinstance(replaced, dict)):
        return terms
    return {**terms, "effects": sorted({replaced.get(each, each) for each in terms.get("effects", ())})}


def _stored_comments() -> Entries:
    rows = apps.get_model("changes", "Comment").objects.order_by("pk")
    for author, change, text, queue in rows.values_list("author__username", "change", "text", "queue").iterator():
        yield _comment(author, change), {"text": text, "queue": [queue] if queue else []}


def _recorded_comments() -> Entries:
    for event in _events([Act.COMMENTED]):
        yield _comment(event.actor, event.change), {"text": event.summary, "queue": event.details.get("queues", [])}


def _comment(author: str, change: object) -> str:
    return f"The comment by {author} on change {change}"
