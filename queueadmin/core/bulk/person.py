"""Taking one user's name out of a whole config."""

import re

from queueadmin.core.bulk.access import Sentences, caveats
from queueadmin.core.bulk.outcome import BulkOperation, Outcome, outcome
from queueadmin.core.comparison import CheckedConfig
from queueadmin.core.document import Address, BadEdit, Document, Put
from queueadmin.core.parts.access_editing import AccessEditing, Kept
from queueadmin.core.parts.acls import Acls
from queueadmin.core.wording import listing

MAX_NAME = 150


def require_user_name(user: str) -> None:
    """`*` and `%user` stand for everyone, so removing them would remove what applies to all."""
    if not re.fullmatch(rf"[^\s,*%\0]{{1,{MAX_NAME}}}", user) or not user.isprintable():
        raise BadEdit("Enter one user's name as the scheduler knows it, with no space, comma, * or %.")


def name_as_word(user: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w.-]){re.escape(user)}(?![\w-]|\.\w)", re.IGNORECASE)


class RemovePerson(BulkOperation, frozen=True, kw_only=True, tag="remove-person"):
    """From every queue and partition."""

    user: str

    @property
    def note(self) -> str:
        return f"Removed the user {self.user}"

    def outcome(self, checked: CheckedConfig) -> Outcome:
        require_user_name(self.user)
        if self.queue or self.partition:
            raise BadEdit("A person is removed from the whole config. For some queues only, revoke their access.")
        before = checked.document
        found = list(AccessEditing.require(checked.scheduler).without_user(before, checked.environment, self.user))
        edits, kept = [each for each in found if isinstance(each, Put)], [e for e in found if isinstance(e, Kept)]
        after = before.edit(edits) if edits else before
        left = [(at.owner, f"{at.key}: {why}") if at else (None, why) for at, why in kept]
        others = self._other_mentions(after, {each.address for each in kept})
        return outcome(before, after, edits, [*left, *others], [*_open_to_them(checked, after), *caveats(checked)])

    def _other_mentions(self, after: Document, known: set[Address | None]) -> Sentences:
        word = name_as_word(self.user)
        for at, setting in after.settings.items():
            texts = setting.value if isinstance(setting.value, tuple) else (setting.value,)
            if at not in known and (found := next(filter(None, map(word.search, texts)), None)):
                how = "but not as a user that can be removed" if found[0] == self.user else f"spelt {found[0]}"
                yield at.owner, f"{at.key} contains the name, {how}. Check it by hand."
        as_queue = {self.user.lower(), self.user.lower().replace(".", "_dot_")}
        for queue, place in after.queues.items():
            if queue.path and place.name.lower() in as_queue:
                yield queue, "The queue has their name. It may hold applications, so remove it in a change of its own."
        if any(word.search(comment.text) for comment in after.comments):
            yield None, "A comment in the file contains the name."


def _open_to_them(checked: CheckedConfig, after: Document) -> Sentences:
    editing, acls = AccessEditing.require(checked.scheduler), Acls.require(checked.scheduler)
    opened, groups = set(), set[str]()
    for queue, place in after.queues.items():
        if place.parent in opened:
            opened.add(queue)
        elif queue.path:
            lists = [editing.listed(after, Address(*queue, key)) for key in (acls.submit_key, acls.admin_key)]
            groups.update(*(listed.groups for listed in lists))
            if any(listed.everyone for listed in lists):
                opened.add(queue)
                yield queue, "Everyone may submit there, and in the queues below."
    if groups:
        yield None, f"They keep the access of their groups. The ACLs name {listing(sorted(groups), 12)}."
