"""Which users share a leaf, as UsersManager counts them. It does so across all node labels."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class Sharing:
    """Each mapping is by user, and has no zeros."""

    applications: dict[str, int] = field(default_factory=dict)
    runnable: dict[str, int] = field(default_factory=dict)
    activated: dict[str, int] = field(default_factory=dict)
    tracked: dict[str, int] = field(default_factory=dict)
    """Like `runnable`, but Hadoop also takes off an application that ends while max-parallel-apps still holds it."""
    requests: dict[str, int] = field(default_factory=dict)
    """For tasks, and for each master that was submitted while its user had an activated application."""
    active: dict[str, None] = field(default_factory=dict)
    """The users among whom the queue is divided. A master that a limit holds back also makes its user one."""

    def count_request(self, user: str, more: int) -> None:
        left = count(self.requests, user, more)
        if not left:
            self.active.pop(user, None)
        elif left == more:
            self.active[user] = None

    @property
    def users_with_masters(self) -> int:
        """Among how many users the room for masters is divided."""
        return len(self.requests) + len(self.runnable) - len(self.activated)


def count(counts: dict[str, int], user: str, more: int) -> int:
    if total := counts.get(user, 0) + more:
        counts[user] = total
    else:
        del counts[user]
    return total
