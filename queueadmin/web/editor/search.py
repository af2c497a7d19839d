"""What the search above the queue table finds."""

from collections.abc import Collection

from queueadmin.core.bulk.patterns import MAX_LENGTH, is_pattern, matcher
from queueadmin.core.document import Document, QueueId


class Search:
    """Text finds the paths that contain it. With a wildcard, it is a pattern."""

    def __init__(self, text: str, queues: Collection[QueueId], document: Document, top: QueueId) -> None:
        fits = len(text) + len("**") <= MAX_LENGTH
        self.is_pattern = fits and is_pattern(text, queues)
        matches = matcher(text) if self.is_pattern else lambda path: text in path.lower()
        self.found = {queue for queue in queues if matches(queue.path)} if text else set()
        self.editable = sum(queue in document.queues and queue.partition == top.partition for queue in self.found)
        """How many of those are listed in the config."""
        self.pattern = (text if self.is_pattern else f"*{text}*") if self.editable and fits else None
        """One that selects the same queues."""
