"""Operations that change the tree. Each makes one complete edit: shares, access and rules included."""

from dataclasses import replace
from decimal import Decimal

from queueadmin.core.assessment import Judged
from queueadmin.core.document import AddQueue, Address, BadEdit, Document, Edit, Put, QueueId, RemoveQueue
from queueadmin.core.operations.basic import Operation
from queueadmin.core.operations.shares import NOBODY, PROPORTIONALLY, amount_in, pools_under, puts, shared_out
from queueadmin.core.rebalance import ZERO, apportion
from queueadmin.core.scheduler import Principals


class Add(Operation, frozen=True, kw_only=True, tag="add"):
    """Add a child to `queue`. With users or groups, this onboards a team."""

    name: str
    share: str = ""
    balance: str = PROPORTIONALLY
    settings: dict[str, str] = {}
    users: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    route: bool = False
    """Also send their jobs there by placement rules."""

    @property
    def note(self) -> str:
        return f"Added {self.queue}.{self.name}"

    def __call__(self, judged: Judged) -> Document:
        judged, queue = _with_child(judged, self.find(judged.document), self.name)
        judged = _give_share(judged, queue, self.share, self.balance)
        edits: list[Edit] = [Put(Address(*queue, key), value) for key, value in self.settings.items()]
        if (self.users or self.groups) and judged.scheduler.submit_key:
            edits.append(Put(Address(*queue, judged.scheduler.submit_key), write_acl(self.users, self.groups)))
            if self.route:
                who = Principals(frozenset(self.users), frozenset(self.groups))
                edits += judged.scheduler.route(judged.document, who, queue)
        return judged.document.edit(edits)


class Remove(Operation, frozen=True, kw_only=True, tag="remove"):
    balance: str = PROPORTIONALLY
    """Who gets its share."""
    redirect: str = ""
    """The queue that the rules which name it lead to instead. With none, those rules are dropped."""

    @property
    def note(self) -> str:
        return f"Removed {self.queue}"

    def __call__(self, judged: Judged) -> Document:
        document, queue = judged.document, self.find(judged.document)
        heir = self.find(document, self.redirect) if self.redirect else None
        if heir in document.subtree(queue):
            raise BadEdit(f"{heir} is being removed too. Redirect the rules to a queue that stays.")
        rules = judged.scheduler.retarget(document, queue, heir)
        return document.edit([*rules, *_hand_over(judged, queue, self.balance), RemoveQueue(queue)])


class Move(Operation, frozen=True, kw_only=True, tag="move"):
    """Rename a queue, or move it under another parent, with its settings, its children and the rules that name it."""

    name: str
    parent: str = ""
    share: str = ""
    """Its share under a new parent."""
    balance: str = PROPORTIONALLY

    @property
    def note(self) -> str:
        return (
            f"Moved {self.queue} to {self.parent}.{self.name}"
            if self.parent
            else f"Renamed {self.queue} to {self.name}"
        )

    def __call__(self, judged: Judged) -> Document:
        source, old = judged.document, self.find(judged.document)
        home = _parent(source, old)
        parent = self.find(source, self.parent) if self.parent else home
        if parent in source.subtree(old):
            raise BadEdit(f"{old} cannot move under itself.")
        judged, new = _with_child(judged, parent, self.name, bare=parent == home)
        shares = set() if parent == home else {pool.key for pool in pools_under(judged, home)}
        judged = _edited(judged, _copy(source, old, new, leaving_out=shares))
        handed = [] if parent == home else _hand_over(judged, old, PROPORTIONALLY)
        judged = _edited(judged, [*judged.scheduler.retarget(judged.document, old, new), *handed, RemoveQueue(old)])
        return (judged if parent == home else _give_share(judged, new, self.share, self.balance)).document


class Split(Operation, frozen=True, kw_only=True, tag="split"):
    """Make a leaf the parent of these queues, in equal shares. Rules that name it lead to the first."""

    names: tuple[str, ...]

    @property
    def note(self) -> str:
        return f"Split {self.queue} into {', '.join(self.names)}"

    def __call__(self, judged: Judged) -> Document:
        queue = self.find(judged.document)
        if judged.document.queues[queue].children or not self.names:
            raise BadEdit("Choose a leaf queue, and name the queues to split it into.")
        for name in self.names:
            judged, _ = _with_child(judged, queue, name)
        edits: list[Edit] = list(
            judged.scheduler.retarget(judged.document, queue, judged.document.child_id(queue, self.names[0]))
        )
        for pool in pools_under(judged, queue):
            if pool.total:
                edits += puts(pool, apportion(pool.total, dict.fromkeys(pool.amounts, ZERO)))
        return judged.document.edit(edits)


def write_acl(users: tuple[str, ...], groups: tuple[str, ...]) -> str:
    """Users, one space, groups. A lone space allows nobody."""
    for name in (*users, *groups):
        if not name or any(character.isspace() or character == "," for character in name):
            raise BadEdit(f"“{name}” cannot be in an ACL, where a space starts the groups and a comma ends a name.")
    if "*" in (*users, *groups):
        return "*"
    return f"{','.join(users)} {','.join(groups)}" if groups or not users else ",".join(users)


def _edited(judged: Judged, edits: list[Edit]) -> Judged:
    return replace(judged, document=judged.document.edit(edits)) if edits else judged


def _parent(document: Document, queue: QueueId) -> QueueId:
    parent = document.queues[queue].parent
    if parent is None or not parent.path:
        raise BadEdit("The root queue cannot be moved or removed.")
    return parent


def _with_child(judged: Judged, parent: QueueId, name: str, *, bare: bool = False) -> tuple[Judged, QueueId]:
    queue = judged.document.child_id(parent, name)
    if not name or not parent.path:
        raise BadEdit("A new queue needs a name and a parent queue.")
    if queue in judged.document.queues:
        raise BadEdit(f"{queue} exists already. Choose another name.")
    judged = _edited(judged, [AddQueue(queue, name, parent)])
    return judged if bare else _edited(judged, list(judged.scheduler.starter(judged.document, queue))), queue


def _give_share(judged: Judged, queue: QueueId, typed: str, balance: str) -> Judged:
    parent = _parent(judged.document, queue)
    pools = pools_under(judged, parent)
    edits: list[Edit] = []
    for pool in pools:
        if pool.total and len(pool.amounts) == 1:
            edits += puts(pool, {queue: pool.total})
    if typed.strip() and not edits:
        if not pools:
            raise BadEdit(f"The children of {parent} have no shares in one common unit. Leave the share empty.")
        pool, alone = pools[0], pools[0].total is None and not any(pools[0].amounts.values())
        wanted = {queue: amount_in(judged, pool, typed)}
        edits += puts(pool, shared_out(judged, pool, wanted, NOBODY if alone else balance))
    return _edited(judged, edits)


def _hand_over(judged: Judged, queue: QueueId, balance: str) -> list[Put]:
    edits = []
    for pool in pools_under(judged, _parent(judged.document, queue)):
        if pool.amounts.get(queue) and len(pool.amounts) > 1:
            amounts = shared_out(judged, pool, {queue: Decimal(0)}, balance)
            del amounts[queue]
            edits += puts(pool, amounts)
    return edits


def _copy(source: Document, old: QueueId, new: QueueId, leaving_out: set[str]) -> list[Edit]:
    renamed = {old: new}
    edits: list[Edit] = []
    for queue in source.subtree(old)[1:]:
        place = source.queues[queue]
        assert place.parent
        renamed[queue] = source.child_id(renamed[place.parent], place.name)
        edits.append(AddQueue(renamed[queue], place.name, renamed[place.parent]))
    for address, setting in source.settings.items():
        if address.owner in renamed and not (address.owner == old and address.key in leaving_out):
            edits.append(Put(Address(*renamed[address.owner], address.key), setting.value))
    return edits
