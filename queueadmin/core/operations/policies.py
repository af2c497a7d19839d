"""Operations on the policies of a router."""

from dataclasses import replace
from typing import Any

from queueadmin.core.assessment import Judged
from queueadmin.core.document import AddQueue, Address, BadEdit, Document, Put, RemoveQueue
from queueadmin.core.operations.basic import Operation, accepted
from queueadmin.core.operations.shares import EVENLY, NOBODY, PROPORTIONALLY, Share, pools_under
from queueadmin.core.routing import Router


class AddPolicy(Operation, frozen=True, kw_only=True, tag="add-policy"):
    like: str = ""
    """The queue whose policy it copies. With none, it starts with even shares."""
    sub_clusters: tuple[str, ...] = ()
    """By default all that are known."""

    @property
    def note(self) -> str:
        return f"Added a policy for {self.queue}"

    def __call__(self, judged: Judged) -> Document:
        router, document = _router(judged), judged.document
        if self.queue.split() != [self.queue]:
            raise BadEdit("Name the queue as jobs spell it, with no space in it.")
        top = self.find(document, "")
        queue = document.child_id(top, self.queue)
        if self.like:
            model = self.find_queue(document, self.like)
            copied = [(at.key, each.value) for at, each in document.settings.items() if at.owner == model]
            return document.edit([AddQueue(queue, self.queue, top), *(Put(Address(*queue, k), v) for k, v in copied)])
        names = self.sub_clusters or [each.id for each in router.destinations(judged.environment, document)]
        if not names:
            raise BadEdit("No sub-cluster is known yet. Name those that the queue is to be sent to.")
        return document.edit([AddQueue(queue, self.queue, top), *router.first_policy(queue, names)])


class RemovePolicy(Operation, frozen=True, kw_only=True, tag="remove-policy"):
    @property
    def note(self) -> str:
        return f"Removed the policy of {self.queue}"

    def __call__(self, judged: Judged) -> Document:
        _router(judged)
        return judged.document.edit([RemoveQueue(self.find_queue(judged.document))])


class Weigh(Operation, frozen=True, kw_only=True, tag="weigh"):
    """Give sub-clusters these weights for `queue`, and balance with the others. They need not be listed yet."""

    weights: dict[str, str]
    key: str = ""
    """Which list of weights. By default the one that routes jobs."""
    locked: tuple[str, ...] = ()
    balance: str = ""
    """A sub-cluster, "in proportion", "evenly" or "nobody"."""

    @property
    def note(self) -> str:
        """It names all but the amounts, since typing replaces an edit that has the same note."""
        balance = f", balancing: {self.balance}" if self.balance else ""
        locked = f", with {', '.join(self.locked)} locked" if self.locked else ""
        return f"Set the {self.key or 'weight'} of {', '.join(self.weights)} for {self.queue}{balance}{locked}"

    def __call__(self, judged: Judged) -> Document:
        keys, queue = _router(judged).weight_keys, self.find_queue(judged.document)
        if (key := self.key or next(iter(keys))) not in keys:
            raise BadEdit(f"There are no weights called {key}. Use one of: {', '.join(keys)}.")
        donor = [] if self.balance in ("", PROPORTIONALLY, EVENLY, NOBODY) else [self.balance]
        cells = [Address(*queue, f"{key}.{name}") for name in (*self.weights, *donor)]
        listed = judged.document.edit([Put(at, "0") for at in cells if at not in judged.document.settings])
        grown = replace(judged, document=listed)
        pool = next((pool for pool in pools_under(grown, queue) if pool.key == key), None)
        if pool is None:
            raise BadEdit(f"A weight of {queue} is negative or no number. Correct it in the file first.")
        locked = tuple(each.path for each in pool.amounts if each.path in self.locked and each.path not in self.weights)
        result = Share(queue=self.queue, amounts=self.weights, key=key, locked=locked, balance=self.balance)(grown)
        return result if self.balance == NOBODY else accepted(judged, result)


def _router(judged: Judged) -> Router[Any]:
    if not isinstance(judged.scheduler, Router):
        raise BadEdit(f"{judged.scheduler.title} has no routing policies.")
    return judged.scheduler
