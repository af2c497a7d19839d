"""What is said of an event. Every channel starts from this, and makes it inert in its own way."""

import re
from dataclasses import dataclass

from django.conf import settings
from django.urls import get_script_prefix, reverse
from django.utils.text import Truncator

from queueadmin.audit.models import Act, Event
from queueadmin.changes.models import Change
from queueadmin.notifications.topics import RULES

MAX_TEXT = 2000
MAX_QUEUES = 10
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


def compose(delivery_id: str, event: Event, address: str = "") -> Message:
    if event.action == Act.NOTIFICATION_TESTED:
        facts = [f"Sent by: {one_line(event.actor)}"]
        return Message(delivery_id, event, "test", "A test from queueadmin", facts, [], link("notifications"), address)
    rule, change = RULES[event.action], Change.objects.filter(pk=event.change or 0).first()
    queues = event.details.get("queues", [])
    more = f" and {len(queues) - MAX_QUEUES:,} more" if len(queues) > MAX_QUEUES else ""
    named = {
        "By": event.actor,
        "When": f"{event.at:%Y-%m-%d %H:%M:%S} UTC",
        "Queues": ", ".join(queues[:MAX_QUEUES]) + more,
    }
    texts = [text for text in dict.fromkeys((event.summary, event.why)) if text and text != str(change)]
    return Message(
        id=delivery_id,
        event=event,
        topic=rule.topic.value,
        subject=one_line(f"{event.cluster} - {rule.headline}{f': {change}' if change else ''}"),
        facts=[f"{label}: {one_line(value)}" for label, value in named.items() if value],
        quoted=[one_line(line) for line in Truncator("\n".join(texts)).chars(MAX_TEXT).splitlines()],
        link=_link_to(event),
        address=address,
    )


def one_line(text: str) -> str:
    return _UNSEEN.sub(" ", text[:MAX_TEXT]).strip()


def link(route: str, *arguments: object) -> str:
    """Django knows the sub-path only in some threads, and not in those that send."""
    path = reverse(route, args=arguments).removeprefix(get_script_prefix())
    return f"{settings.PUBLIC_URL}/{path}" if settings.PUBLIC_URL else ""


def _link_to(event: Event) -> str:
    if event.change and event.action != Act.HANDED_OVER:
        return link("change", event.change)
    if rollout := event.details.get("rollout"):
        return link("rollout", rollout)
    return link("drift" if event.action == Act.DRIFT_FOUND else "cluster", event.cluster)
