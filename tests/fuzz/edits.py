"""Random edits, and what must hold once a splice editor has made them."""

import re
from collections import Counter

from rapidfuzz.distance import Postfix, Prefix

from queueadmin.core.catalogue import Scope, Type
from queueadmin.core.document import AddComment, AddQueue, Address, Comment, Put, RemoveQueue
from tests.fuzz.seeds import VALUES

MARK = "zq7"
_SHARED = re.compile(r"[&*][\w-]|<<|\$\{")


def random_edit(rng, scheduler, document):
    queue, settings = rng.choice(list(document.queues) or [None]), list(document.settings.items())
    if queue is None:
        return AddComment(Comment("# a", None))
    kind = rng.choice(["change", "change", "unset", "set", "set", "set", "add", "remove", "comment"])
    if kind in ("change", "unset") and settings:
        address, (value, _) = rng.choice(settings)
        if isinstance(value, tuple):
            items = [*value, *rng.choice([each.value for _, each in settings if isinstance(each.value, tuple)])]
            value = tuple(rng.sample(items, rng.randint(0, len(items))))
        else:
            value = rng.choice([*VALUES, *[value[1:], f"{value}0", "5", "20"] * 20])
        return Put(address, None if kind == "unset" else value)
    if kind == "add":
        name = rng.choice([MARK] * len(VALUES) + VALUES)
        return AddQueue(document.child_id(queue, name), name, queue)
    if kind == "remove":
        return RemoveQueue(queue)
    if kind == "comment":
        at = rng.choice([queue, None, *(address for address, _ in settings[-2:])])
        return AddComment(Comment(f"<!-- {MARK} -->" if "xml" in scheduler.shapes else f"# {MARK}", at))
    specs = [spec for spec in scheduler.catalogue() if (spec.scope is Scope.PARTITION) != bool(queue.path)]
    spec = rng.choice(specs or scheduler.catalogue())
    value = rng.choice(rng.choice([VALUES, [*spec.choices, spec.default or "5"]]))
    return Put(Address(*queue, spec.key.replace("*", "gpu")), (value,) if spec.type is Type.LIST else value)


def require_exact(old, edit, new):
    """The edit is made, and no other setting, queue or comment has changed. Worked out without the editor's help."""
    if "${" in old.text + new.text:
        return  # A variable may supply a list of queues.
    queues, values = set(old.queues), {address: setting.value for address, setting in old.settings.items()}
    found = {address: setting.value for address, setting in new.settings.items()}
    if isinstance(edit, Put):
        inside = f"{edit.address.key}."
        for address in [each for each in values if each.owner == edit.address.owner and each.key.startswith(inside)]:
            if address not in found:
                del values[address]  # A map goes whole.
        values.pop(edit.address, None)
        written = found.pop(edit.address, None)
        if edit.value is None or (isinstance(edit.value, str) and not isinstance(written, tuple)):
            assert written == edit.value, "the value is not the one that was put"
    elif isinstance(edit, RemoveQueue):
        queues -= set(old.subtree(edit.queue))
        values = {address: value for address, value in values.items() if address.owner in queues}
    elif isinstance(edit, AddQueue):
        queues.add(edit.queue)
    if isinstance(edit, AddQueue | RemoveQueue):
        # YARN's keys of unlisted queues count as general ones, so they change owner with the list.
        stem = f"{edit.queue.path}."
        values, found = (
            {
                address: value
                for address, value in each.items()
                if not ".".join(filter(None, address[1:])).startswith(stem)
            }
            for each in (values, found)
        )
    assert found == values, "another setting changed"
    assert set(new.queues) == queues, "another queue changed"
    if not isinstance(edit, RemoveQueue | Put) and not _SHARED.search(old.text):
        lost = Counter(each.text for each in old.comments) - Counter(each.text for each in new.comments)
        assert not lost or edit.queue.path in old.text, "a comment is lost"


def require_narrow(old, address):
    """A new value for a plain setting takes the old one's place, and every other byte stays."""
    value = old.value(address)
    if not isinstance(value, str) or not re.fullmatch(r"\w+", value) or _SHARED.search(old.text):
        return
    before, after = old.text, old.edit([Put(address, MARK)]).text
    head = Prefix.similarity(before, after)
    tail = Postfix.similarity(before[head:], after[head:])
    taken, given = before[head : len(before) - tail], after[head : len(after) - tail]
    # A tag, a block's header, an escape or markup may be part of how the old value was written.
    if not re.search(r"[!|>\\&<]", taken) and before.count(address.key.rpartition(".")[2]) == after.count(
        address.key.rpartition(".")[2]
    ):
        assert given.strip("\"'") in MARK, "more than the value was written"
        assert taken.strip("\"'") in value, "more than the value was taken out"
