"""Granting and revoking access in many queues."""

from collections.abc import Iterator
from functools import cache

from queueadmin.core.bulk.outcome import OnQueues, Outcome, outcome
from queueadmin.core.comparison import CheckedConfig
from queueadmin.core.document import Address, BadEdit, Document, Put, QueueId
from queueadmin.core.house_rules.rule import Rights
from queueadmin.core.impact.access import names
from queueadmin.core.operations.access import acl_for
from queueadmin.core.parts.access_editing import AccessEditing
from queueadmin.core.parts.acls import Acls, Principals
from queueadmin.core.wording import listing

Sentences = Iterator[tuple[QueueId | None, str]]


class _AccessEdit(OnQueues, frozen=True, kw_only=True):
    users: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    right: Rights

    @property
    def who(self) -> Principals:
        return Principals(frozenset(self.users), frozenset(self.groups))

    @property
    def what(self) -> str:
        return "access" if self.right is Rights.BOTH else f"the right to {self.right}"

    def outcome(self, checked: CheckedConfig) -> Outcome:
        before, acls = checked.document, Acls.require(checked.scheduler)
        editing = AccessEditing.require(checked.scheduler)
        queues = self.chosen(before)
        if not any(self.who):
            raise BadEdit("Enter at least one user or group.")
        self.check_names(checked)
        keys = {Rights.SUBMIT: [acls.submit_key], Rights.ADMINISTER: [acls.admin_key]}
        edits, left_out = [], []
        for queue in queues:
            found, causes, idle = [], [], []
            for key in keys.get(self.right, [acls.submit_key, acls.admin_key]):
                at = Address(*queue, key)
                listed = editing.listed(before, at)
                if listed.everyone:
                    causes.append(f"{key} allows everyone{_by_default(before, at)}. {self.when_open()}")
                elif why := self.already(listed):
                    idle.append(why)
                else:
                    try:
                        found.append(Put(at, self.rewritten(checked, str(before.value(at) or ""))))
                    except BadEdit as cause:
                        causes.append(f"{key}: {cause}")
            edits += found
            left_out += [(queue, why) for why in causes or ([] if found else idle)]
        after = before.edit(edits) if edits else before
        return outcome(before, after, edits, left_out, [*self.remarks(checked, after, queues), *caveats(checked)])

    def check_names(self, checked: CheckedConfig) -> None:
        if "*" in (*self.users, *self.groups):
            raise BadEdit("* is not a name. To open or close queues to everyone, set their ACL instead.")

    def when_open(self) -> str:
        raise NotImplementedError

    def already(self, listed: Principals) -> str:
        """Why an ACL that allows these needs no edit, if so."""
        raise NotImplementedError

    def rewritten(self, checked: CheckedConfig, text: str) -> str | None:
        raise NotImplementedError

    def remarks(self, checked: CheckedConfig, after: Document, queues: list[QueueId]) -> Sentences:
        raise NotImplementedError


class GrantAccess(_AccessEdit, frozen=True, kw_only=True, tag="grant"):
    right: Rights = Rights.SUBMIT

    @property
    def note(self) -> str:
        return f"Gave {listing(names(self.who))} {self.what} in {self.where}"

    def check_names(self, checked: CheckedConfig) -> None:
        super().check_names(checked)
        text = acl_for(checked.scheduler, self.users, self.groups)
        if "${" in text:
            raise BadEdit("A name cannot contain a variable.")
        if ignored := names(self.who.without(AccessEditing.require(checked.scheduler).parse(text))):
            raise BadEdit(f"{checked.scheduler.title} ignores the {listing(ignored)} in an ACL. Check the spelling.")

    def when_open(self) -> str:
        return "A list of names there would shut out everyone else."

    def already(self, listed: Principals) -> str:
        return "" if any(self.who.without(listed)) else "The ACL already names them."

    def rewritten(self, checked: CheckedConfig, text: str) -> str | None:
        return AccessEditing.require(checked.scheduler).with_names(text, self.who)

    def remarks(self, checked: CheckedConfig, after: Document, queues: list[QueueId]) -> Sentences:
        for queue, at, listed, verb in _sources(checked, after, queues, self.right):
            if listed.everyone:
                yield queue, f"Everyone may {verb} anyway, through {_called(after, at, queue)}."


class RevokeAccess(_AccessEdit, frozen=True, kw_only=True, tag="revoke"):
    right: Rights = Rights.BOTH

    @property
    def note(self) -> str:
        return f"Took {self.what} from {listing(names(self.who))} in {self.where}"

    def when_open(self) -> str:
        return "An ACL cannot exclude anyone. Set it to those who may stay."

    def already(self, listed: Principals) -> str:
        return "The ACL does not name them." if self.who.without(listed) == self.who else ""

    def rewritten(self, checked: CheckedConfig, text: str) -> str | None:
        return AccessEditing.require(checked.scheduler).without_names(text, self.who)

    def remarks(self, checked: CheckedConfig, after: Document, queues: list[QueueId]) -> Sentences:
        who, maybe = self.who, []
        for queue, at, listed, verb in _sources(checked, after, queues, self.right):
            through = f"through {_called(after, at, queue)}"
            if listed.everyone:
                yield queue, f"They may still {verb}, because everyone may, {through}."
            elif named := names(Principals(who.users & listed.users, who.groups & listed.groups)):
                yield queue, f"The {listing(named)} may still {verb}, {through}."
            if who.users and (groups := sorted(listed.groups - who.groups)):
                among = f"the group {groups[0]}" if len(groups) == 1 else f"one of the groups {listing(groups)}"
                maybe.append((queue, f"They may still {verb} if they are in {among}, {through}."))
        yield from self._named_below(checked, after, set(queues))
        yield from maybe

    def _named_below(self, checked: CheckedConfig, after: Document, chosen: set[QueueId]) -> Sentences:
        editing, who, within = AccessEditing.require(checked.scheduler), self.who, set(chosen)
        for queue, place in after.queues.items():
            if place.parent in within and queue not in chosen:
                within.add(queue)
                for key in _allowing(checked, self.right):
                    listed = editing.listed(after, Address(*queue, key))
                    if listed.everyone or who.without(listed) != who:
                        yield queue, f"Below the chosen queues, its own {key} still allows them."


def _allowing(checked: CheckedConfig, right: Rights) -> dict[str, str]:
    """The ACLs that give a right, each with what it allows. Whoever may administer a queue may also submit to it."""
    acls = Acls.require(checked.scheduler)
    if right is Rights.ADMINISTER:
        return {acls.admin_key: "administer"}
    return {acls.submit_key: "submit", acls.admin_key: "submit and administer"}


def _sources(
    checked: CheckedConfig, document: Document, queues: list[QueueId], right: Rights
) -> Iterator[tuple[QueueId, Address, Principals, str]]:
    """For each queue, every ACL from root down to it that gives someone the right."""
    editing, keys = AccessEditing.require(checked.scheduler), _allowing(checked, right)

    @cache
    def along(queue: QueueId | None) -> tuple[tuple[Address, Principals], ...]:
        if queue is None or not queue.path:
            return ()
        own = ((at, editing.listed(document, at)) for at in (Address(*queue, key) for key in keys))
        return *along(document.queues[queue].parent), *((at, listed) for at, listed in own if any(listed))

    return ((queue, at, listed, keys[at.key]) for queue in queues for at, listed in along(queue))


def _called(document: Document, at: Address, queue: QueueId) -> str:
    return (f"its own {at.key}" if at.owner == queue else f"{at.key} of {at.queue}") + _by_default(document, at)


def _by_default(document: Document, at: Address) -> str:
    return "" if document.value(at) else ", by default"


def caveats(checked: CheckedConfig) -> Sentences:
    """Such as that the cluster does not enforce ACLs."""
    return ((None, text) for text in dict.fromkeys(text for each in checked.access().values() for text in each.caveats))
