"""Choosing queues by names and patterns. Pages, the API and commands all ask here."""

from collections.abc import Callable, Collection, Iterable
from functools import lru_cache

from queueadmin.core.document import BadEdit, Document, QueueId
from queueadmin.core.queue_names import MAX_QUOTED, Unresolved, resolve

WILDCARDS = {"*": ".*", "+": r"[^.]+"}
MAX_LENGTH = 300
MAX_SEARCHES = 100
"""Each pattern or short name is compared with every queue. Full paths are not, so any number of those may be given."""


def has_wildcard(text: str) -> bool:
    return not WILDCARDS.keys().isdisjoint(text)


def is_pattern(text: str, queues: Collection[QueueId]) -> bool:
    """A queue whose own name has such a character is still found by that name."""
    ending = f".{text.strip().casefold()}"
    return has_wildcard(text) and not any(f".{queue.path.casefold()}".endswith(ending) for queue in queues)


@lru_cache(maxsize=MAX_SEARCHES)
def matcher(pattern: str) -> Callable[[str], object]:
    """As a short name does, a pattern may match the end of a path, unless it starts from root. Raises BadEdit."""
    import re2  # It takes linear time on any pattern, but is slow to load.

    if len(pattern) > MAX_LENGTH:
        raise BadEdit(f"A pattern may have up to {MAX_LENGTH} characters.")
    start = "" if pattern.lower().startswith("root.") else r"(?:.*\.)?"
    parts = (WILDCARDS.get(each) or re2.escape(each) for each in pattern.encode(errors="replace").decode())
    matches: Callable[[str], object] = re2.compile(f"(?is){start}{''.join(parts)}").fullmatch
    return matches


def select(document: Document, partition: QueueId, names: Iterable[str]) -> list[QueueId]:
    """Each queue once, in the order of the tree. Raises BadEdit if a name or a pattern finds none."""
    queues = [queue for queue in document.subtree(partition) if queue.path]
    chosen, others = set(), []
    for name in dict.fromkeys(name.strip() for name in names):
        if name and (queue := document.child_id(partition, name)) in document.queues:
            chosen.add(queue)
        elif name:
            others.append(name)
    for name in others[:MAX_SEARCHES]:
        chosen.update(_found(name, queues))
    if others[MAX_SEARCHES:]:
        raise BadEdit(f"Give up to {MAX_SEARCHES} patterns and short names. Full paths have no such limit.")
    if not chosen:
        raise BadEdit("Choose at least one queue.")
    return [queue for queue in queues if queue in chosen]


def _found(name: str, queues: list[QueueId]) -> list[QueueId]:
    if not is_pattern(name, queues):
        try:
            return [resolve(name, queues)]
        except Unresolved as error:
            raise BadEdit(str(error)) from None
    matches = matcher(name)
    if found := [queue for queue in queues if matches(queue.path)]:
        return found
    raise BadEdit(f"No queue matches “{name[:MAX_QUOTED]}”. In a pattern, * is any text and + is text with no dot.")
