"""Whose consent a change needs when it was made from a request."""

from collections.abc import Collection, Iterator

from queueadmin.accounts.models import User
from queueadmin.changes.models import Change
from queueadmin.changes.owners.affected import AffectedSubtree
from queueadmin.changes.policy import Owners


class OtherOwners(Owners, frozen=True, kw_only=True):
    besides: str

    def includes(self, user: User) -> bool:
        return user.username != self.besides and super().includes(user)


def without_requester(
    concerned: list[AffectedSubtree], change: Change, members: Collection[User]
) -> Iterator[AffectedSubtree]:
    """Where the requester is the only owner, the request stands for their consent, until someone edits its change."""
    requester = change.author
    name = requester.username
    for owners, why in concerned:
        users = tuple(each for each in owners.users if each != name)
        others = OtherOwners(
            users=users, groups=owners.groups, queue=owners.queue, partition=owners.partition, besides=name
        )
        if not owners.includes(requester) or any(map(others.includes, members)):
            yield AffectedSubtree(others, why)
        elif (change.run_of or change).request.is_edited:
            yield AffectedSubtree(owners, why)
