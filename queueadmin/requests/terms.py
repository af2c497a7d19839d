"""Checking what a person typed into a request."""

import re
from collections.abc import Iterable
from datetime import datetime

from queueadmin import clock
from queueadmin.changes.timing.windows import local_time, parse_time
from queueadmin.clusters.history.queries import checked_live
from queueadmin.clusters.history.queue_names import refusing_bad_names
from queueadmin.clusters.models import Cluster
from queueadmin.clusters.uploads import refusing_bad_input
from queueadmin.core import units
from queueadmin.core.document import BadEdit, QueueId
from queueadmin.core.operations.amounts import counted
from queueadmin.core.parts.editing import GuidedEditing
from queueadmin.core.queue_names import resolve
from queueadmin.core.rebalance import read_amount
from queueadmin.core.requests.access import require_plain_names
from queueadmin.refusals import Invalid
from queueadmin.requests.models import Kind, Request

MAX_NAMES = 20
MAX_LOCKED = 100
MAX_REASON = 2000
AMOUNTS = {units.MEMORY: (units.GB, 2**60), units.VCORE: (1000, 10**10)}
"""The least and the most."""
QUEUE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")


def takes_requests(cluster: Cluster) -> bool:
    return not cluster.archived and GuidedEditing.of(cluster.scheduler) is not None


def find_queue(cluster: Cluster, path: str, partition: str) -> QueueId:
    queues = [queue for queue in checked_live(cluster).document.queues if queue.path]
    with refusing_bad_names():
        return resolve(path, queues, partition=partition)


def set_amount(request: Request, typed: str) -> None:
    problem = f"“{typed}” is not an amount. Type memory or cores, such as 200 GB or 50 cores."
    try:
        number, unit = read_amount(typed)
    except BadEdit as error:
        raise Invalid(str(error) if "," in typed else problem) from None
    if unit not in ("bytes", "cores"):
        raise Invalid(problem)
    request.resource, amount = counted(number, unit)
    least, most = AMOUNTS[request.resource]
    if amount < least or (request.resource == units.VCORE and amount % least):
        raise Invalid("Ask for at least 1 GB, or for a whole number of cores.")
    if amount > most:
        raise Invalid(f"“{typed}” is more than any cluster has.")
    request.amount = int(amount)


def set_people(request: Request, users: Iterable[str], groups: Iterable[str]) -> None:
    request.users, request.groups = sorted(set(users)), sorted(set(groups))
    if not any(request.who):
        raise Invalid("Name at least one person or group.")
    if len(request.users) + len(request.groups) > MAX_NAMES:
        raise Invalid(f"A request may name up to {MAX_NAMES} people and groups. For more people, name their group.")
    with refusing_bad_input():
        require_plain_names(request.who)


def set_name(request: Request, name: str) -> None:
    if not QUEUE_NAME.fullmatch(name):
        raise Invalid("Give the new queue a name of up to 64 letters from A to Z, digits, hyphens and underscores.")
    request.name = name


def set_reason(request: Request, reason: str) -> None:
    if not 0 < len(reason.strip()) <= MAX_REASON:
        raise Invalid(f"Say why you need it, in up to {MAX_REASON:,} characters.")
    request.reason = reason.strip()


def set_times(request: Request, starts: str | None, until: str | None) -> None:
    """None keeps a time, and empty text clears it. A start that has passed means as soon as possible."""
    cluster = request.cluster

    def read(typed: str | None, was: datetime | None) -> datetime | None:
        return was if typed is None else parse_time(cluster, typed) if typed else None

    request.starts, request.until = read(starts, request.starts), read(until, request.until)
    if request.until and request.kind == Kind.QUEUE:
        raise Invalid("A new queue cannot have an end, because removing it would stop its jobs.")
    if request.until and request.until <= clock.now():
        raise Invalid(f"{local_time(cluster, request.until)} has passed. Choose a later end.")
    if request.until and request.starts and request.until <= request.starts:
        raise Invalid("The end must be after the start.")


def set_donors(request: Request, donor: str | None, locked: Iterable[str] | None) -> None:
    def path(typed: str) -> str:
        return find_queue(request.cluster, typed, request.partition).path

    if locked is not None:
        if len(names := set(locked)) > MAX_LOCKED:
            raise Invalid(f"Lock up to {MAX_LOCKED} queues. Locking a parent locks all queues below it.")
        request.locked = sorted(map(path, names))
    if donor is not None:
        request.donor = donor and path(donor)
