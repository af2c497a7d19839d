"""Replaces the names of users in a recording, and every name that contains one."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import accumulate, count

from msgspec.structs import replace

from queueadmin.core.document import Document, QueueId
from queueadmin.core.workloads.files.queues import by_position
from queueadmin.core.workloads.recording import RecordedApplication

LONG_NAME = 5
"""A shorter name counts only as a whole word, so that user `ann` does not rename the queue `planning`."""

_WORD = re.compile(r"[^\W\d_]+|\d+")
_SPELLED_DOT = "_dot_"


class Aliases:
    """The same name always gets the same alias, so a user's own queue and group are still that user's."""

    def __init__(self, users: Iterable[str], config: Document | None = None) -> None:
        self._config = config
        self._users: dict[str, str] = {}
        self._by_letters: dict[str, str] = {}
        self._lengths: set[int] = set()
        self._others: dict[str, str] = {}
        self._ids = count(1)
        self._name = cache(self._replaced)
        for user in users:
            self._user(user)

    def application(self, application: RecordedApplication) -> RecordedApplication:
        """Its id is replaced too: on Kubernetes, people choose it."""
        name, asked, master_label = self._name, application.asked_queue, application.master_label
        return replace(
            application,
            user=self._user(application.user),
            id=f"app-{next(self._ids)}",
            queue=self._in_config(application.queue_id),
            asked_queue=asked and self._in_config(QueueId(application.partition, asked)),
            groups=application.groups and tuple(map(name, application.groups)),
            namespace=name(application.namespace),
            label=name(application.label),
            master_label=master_label and name(master_label),
            partition="default" if application.partition == "default" else name(application.partition),
        )

    def _user(self, user: str) -> str:
        if user and user not in self._users:
            alias = self._users[user] = f"user-{len(self._users) + 1}"
            for spelling in _spellings(user):
                letters = "".join(_words(spelling))
                self._by_letters.setdefault(letters, alias)
                self._lengths.add(len(letters))
            self._name.cache_clear()
        return self._users.get(user, user)

    def _in_config(self, queue: QueueId) -> str:
        replaced = self._queue(queue.path)
        return by_position(queue, replaced, self._config) if self._config and replaced != queue.path else replaced

    def _queue(self, path: str) -> str:
        """Every path begins with `root`, whether or not a user has that name."""
        top = "root." if path.startswith("root.") else ""
        return path if path == "root" else top + self._name(path.removeprefix(top))

    def _replaced(self, name: str) -> str:
        """Part by part, so that a queue keeps its place in the tree. A user's name can span several parts."""
        parts = name.split(".")
        words = [(place, word) for place, part in enumerate(parts) for word in _words(part)]
        letters = "".join(word for _, word in words)
        places = [place for place, word in words for _ in word]
        edges = set(accumulate((len(word) for _, word in words), initial=0))
        named = {
            place
            for length in self._lengths
            for start in range(len(letters) - length + 1)
            if letters[start : start + length] in self._by_letters
            and (length >= LONG_NAME or {start, start + length} <= edges)
            for place in places[start : start + length]
        }
        return ".".join(
            self._alias(part) if place in named or part in self._users else part for place, part in enumerate(parts)
        )

    def _alias(self, part: str) -> str:
        own = self._users.get(part) or self._users.get(part.replace(_SPELLED_DOT, "."))
        return own or self._others.setdefault(part, f"name-{len(self._others) + 1}")


def _spellings(user: str) -> Iterator[str]:
    """As it is, without a Kerberos realm, host or mail domain, and without a Windows domain or a provider's prefix."""
    yield user
    if not user.startswith("system:"):
        own = re.split(r"[\\#:|]", user)[-1]
        yield re.split("[@/]", own)[0]


def _words(name: str) -> list[str]:
    return _WORD.findall(name.casefold().replace(_SPELLED_DOT, "."))
