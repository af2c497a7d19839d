"""What one poll leaves for the next, and how the ResourceManager's clock compares with this machine's."""

import msgspec

from queueadmin.connectors.yarn_rest.workload.lists import Lists
from queueadmin.schedulers.yarn.workloads.apps_answer import clock_of

TOLERANCE_SECONDS = 2


class Cursor(msgspec.Struct, forbid_unknown_fields=True):
    at: float
    """By this machine's clock."""
    ahead: float
    """The seconds by which the ResourceManager's clock is ahead of that."""
    started_on: int
    since: int
    """All that ended earlier has been reported. In the ResourceManager's milliseconds."""
    reported: list[str]
    """Those that ended later and have been reported too."""
    paths: dict[str, str]
    """Of the queues that were given by their last name. An application may be listed after its queue is removed."""
    launch_times: bool
    """Whether this version reports them."""
    unstarted: list[str]
    """Only where it does not."""


def read(cursor: bytes) -> Cursor | None:
    """None at the first poll, and if another connector wrote it before clusters.toml was changed."""
    try:
        return msgspec.msgpack.decode(cursor, type=Cursor)
    except msgspec.DecodeError:
        return None


def ahead(lists: Lists, earlier: float) -> float:
    """It stays the same while the answer allows that, so that an application's times do not move between polls."""
    exact = clock_of(lists.unfinished)
    readings = [] if exact is None else [(exact - lists.answered, exact - lists.asked)]
    if lists.date is not None:
        readings.append((lists.date - lists.answered, lists.date + 1 - lists.asked))
    if not readings or any(low - TOLERANCE_SECONDS <= earlier <= high + TOLERANCE_SECONDS for low, high in readings):
        return earlier
    return round(sum(readings[0]) / 2)
