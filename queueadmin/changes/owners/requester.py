"""Whose consent a change needs when it was made from a request. The requester has no say in it as an owner."""

from collections.abc import Collection, Iterator

from queueadmin.accounts.models import User
from queueadmin.changes.owners.affected import AffectedSubtree
from queueadmin.changes.policy import Owners


class OtherOwners(Owners, frozen=True, kw_only=True):
    besides: str

    def includes(self, user: User) -> bool:
        return user.username != self.besides and super().includes(user)


def without_requester(
    concerned: list[AffectedSubtree], requester: User, members: Collection[User]
) -> Iterator[AffectedSubtree]:
    """Where the requester is the only owner, nobody could consent. The approvers then decide alone."""
    name = requester.username
    for owners, why in concerned:
        users = tuple(each for each in owners.users if each != name)
        others = OtherOwners(
            users=users, groups=owners.groups, queue=owners.queue, partition=owners.partition, besides=name
        )
        if not owners.includes(requester) or any(map(others.includes, members)):
            yield AffectedSubtree(others, why)
