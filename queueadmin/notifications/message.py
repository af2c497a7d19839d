"""The message for an event. Every channel starts from this, and escapes it in its own way."""

import re
from dataclasses import dataclass
from datetime import UTC, timedelta, tzinfo
from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.urls import get_script_prefix, reverse
from django.utils.text import Truncator

from queueadmin.accounts.models import User
from queueadmin.audit.hidden_text import as_shown
from queueadmin.audit.models import Act, Event
from queueadmin.changes.house_rules.judging import drift_breaches
from queueadmin.changes.models import UNTITLED, Change
from queueadmin.changes.policy import policy_of
from queueadmin.changes.timing.windows import local_time
from queueadmin.clusters.models import Cluster, Drift
from queueadmin.notifications.topics import RULES

MAX_TEXT = 2000
MAX_QUEUES = 10
MAX_EDITS = 10
MAX_VALUE = 100
# Control characters, line separators, and those that reverse the direction of text.
_UNSEEN = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]+")


@dataclass(frozen=True)
class Message:
    id: str
    event: Event
    topic: str
    subject: str
    facts: list[str]
    """Single lines, each starting with a label of ours."""
    quoted: list[str]
    """The lines of what a person or a scheduler wrote."""
    link: str
    address: str = ""
    """The person's, for e-mail."""


def compose(delivery_id: str, event: Event, to: User | None = None) -> Message:
    address = to.email if to else ""
    if event.action == Act.NOTIFICATION_TESTED:
        facts = [f"Sent by: {one_line(event.actor)}"]
        return Message(delivery_id, event, "test", "A test from queueadmin", facts, [], link("notifications"), address)
    [event] = as_shown([event])
    rule, change = RULES[event.action], Change.objects.filter(pk=event.change or 0).first()
    queues = event.details.get("queues", [])
    more = f" and {len(queues) - MAX_QUEUES:,} more" if len(queues) > MAX_QUEUES else ""
    version = change and change.versions.filter(number=event.details.get("version", change.version.number)).first()
    submitted, emergency = event.action == Act.CHANGE_SUBMITTED, event.action == Act.GLASS_BROKEN
    as_owner = submitted and change and to and change.awaited.contains(to)
    named = {
        "Your task": "consent, as an owner of queues that it affects" if as_owner else "",
        "Change": str(event.change or ""),
        "Pull request": event.details.get("pull_request", ""),
        "By": event.actor,
        "When": f"{event.at.astimezone(_zone(event)):%Y-%m-%d %H:%M:%S %Z}",
        "Queues": ", ".join(queues[:MAX_QUEUES]) + more,
        "Expires": local_time(change.cluster, version.until) if change and version and version.until else "",
        "Repeats": str(version.recurrence or "") if version else "",
        "Loaded with": "a restart" if version and version.restart else "",
        "Breaks house rules": _broken_rules(event),
        "Skipped checks": ". ".join(event.details.get("skipped", [])) if emergency else "",
    }
    facts = [f"{label}: {one_line(value)}" for label, value in named.items() if value]
    headline = "Your consent is needed" if as_owner else rule.headline
    title = f": {str(change).removeprefix(UNTITLED) if emergency else change}" if change else ""
    texts = [text for text in dict.fromkeys((event.summary, event.why)) if text and text != str(change)]
    return Message(
        id=delivery_id,
        event=event,
        topic=rule.topic.value,
        subject=one_line(f"{event.cluster} - {headline}{title}"),
        facts=[*facts, *_edits(event)] if submitted or emergency else facts,
        quoted=[one_line(line) for line in Truncator("\n".join(texts)).chars(MAX_TEXT).splitlines()],
        link=_link_to(event),
        address=address,
    )


def _zone(event: Event) -> tzinfo:
    cluster = next((each for each in Cluster.objects.select_related("policy") if event.cluster in each.names), None)
    return policy_of(cluster).zone if cluster else UTC


def _broken_rules(event: Event) -> str:
    drift = Drift.objects.filter(pk=event.details.get("drift")).first() if event.action == Act.DRIFT_FOUND else None
    breaches = drift_breaches(drift.cluster, drift) if drift else ()
    return ", ".join(dict.fromkeys(f"“{each.rule.name}”" for each in breaches if each.counts))


def _edits(event: Event) -> list[str]:
    edits = event.details.get("edits", [])
    lines = [f"Edit: {one_line(_edit(each))}" for each in edits[:MAX_EDITS]]
    more = len(edits) - len(lines) + event.details.get("more_edits", 0)
    return [*lines, f"More edits: {more:,}"] if more else lines


def _edit(edit: dict[str, Any]) -> str:
    if "status" in edit:
        return f"{edit['queue']} {edit['status']}"
    old, new = (
        "not set" if value is None else f"“{Truncator(value).chars(MAX_VALUE)}”" for value in (edit["old"], edit["new"])
    )
    return f"{edit['queue']} {edit['key']}: {old} → {new}"


def one_line(text: str) -> str:
    return _UNSEEN.sub(" ", text[:MAX_TEXT]).strip()


def link(route: str, *arguments: object) -> str:
    """Django knows the sub-path only in some threads, and not in those that send."""
    path = reverse(route, args=arguments).removeprefix(get_script_prefix())
    return f"{settings.PUBLIC_URL}/{path}" if settings.PUBLIC_URL else ""


def _link_to(event: Event) -> str:
    if event.action == Act.QUEUE_WAITING:
        return _link_to_usage(event)
    if request := event.details.get("queue_request"):
        return link("request", request)
    if event.change and event.action not in (Act.HANDED_OVER, Act.PULL_REQUEST_OPENED):
        return link("change", event.change)
    if rollout := event.details.get("rollout"):
        return link("rollout", rollout)
    return link("history" if event.action == Act.DRIFT_FOUND else "cluster", event.cluster)


def _link_to_usage(event: Event) -> str:
    """By its days, so that the link still shows this waiting when it is opened later."""
    (first, *others), day = event.details["queues"], event.at.astimezone(_zone(event)).date()
    view = {"partition": event.details["partition"], "queue": "" if others else first}
    query = urlencode({name: value for name, value in view.items() if value} | {"from": day - timedelta(1)})
    page = link("usage" if others else "queue-usage", event.cluster)
    return page and f"{page}?{query}"
