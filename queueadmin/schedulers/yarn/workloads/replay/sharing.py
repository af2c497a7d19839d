"""Which users share a leaf, as UsersManager counts them. It does so across all node labels."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class Sharing:
    """Each mapping is by user, and has no zeros."""

    applications: dict[str, int] = field(default_factory=dict)
    runnable: dict[str, int] = field(default_factory=dict)
    activated: dict[str, int] = field(default_factory=dict)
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

    def count_runnable(self, user: str, more: int) -> None:
        if not count(self.runnable, user, more):
            # The scheduler forgets the user, and does not count them again until all their requests have been met.
            self.active.pop(user, None)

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
