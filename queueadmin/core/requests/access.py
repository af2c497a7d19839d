"""Letting people run jobs in a queue, and nothing more."""

import re
from dataclasses import replace

from queueadmin.core.comparison import CheckedConfig
from queueadmin.core.document import Address, BadEdit, Document, Put, QueueId
from queueadmin.core.operations.access import acl_for
from queueadmin.core.operations.basic import accepted
from queueadmin.core.parts.acls import Acls, Principals
from queueadmin.core.requests.proposal import Needless
from queueadmin.core.wording import listing

NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.@:-]{0,127}")
"""Nothing that an ACL or a config file gives a meaning to, such as a star, a comma, a space or a variable."""


def require_plain_names(who: Principals) -> None:
    for name in sorted(who.users | who.groups):
        if not NAME.fullmatch(name):
            raise BadEdit(
                f"“{name[:130]}” is not the name of one person or group. Use letters from A to Z, digits and . _ - @ :"
            )


def named(who: Principals) -> str:
    return listing([*sorted(who.users), *(f"the group {name}" for name in sorted(who.groups))])


def with_access(checked: CheckedConfig, queue: QueueId, who: Principals) -> Document:
    require_plain_names(who)
    address = Address(*queue, Acls.require(checked.scheduler).submit_key)
    missing = _missing(checked, queue, who)
    if not any(missing):
        raise Needless(f"{queue} is already open to {named(who)}.")
    written = str(checked.document.value(address) or "")
    if "${" in written:
        raise BadEdit(f"The list of people who may use {queue} contains a variable, so an operator must edit it.")
    users, _, groups = written.partition(" ")
    acl = acl_for(checked.scheduler, _joined(users, missing.users), _joined(groups, missing.groups))
    result = accepted(checked, checked.document.edit([Put(address, acl)]))
    after = replace(checked, document=result)
    if any(ignored := _missing(after, queue, who)):
        raise BadEdit(f"{checked.scheduler.title} would ignore {named(ignored)} in the list for {queue}.")
    if any(after.access()[queue].submit.without(checked.access()[queue].submit).without(who)):
        raise BadEdit(f"Editing the list of people who may use {queue} would also let others in.")
    return result


def _missing(checked: CheckedConfig, queue: QueueId, who: Principals) -> Principals:
    access = checked.access()[queue]
    return who.without(access.submit).without(access.administer)


def _joined(listed: str, more: frozenset[str]) -> tuple[str, ...]:
    return (*filter(None, map(str.strip, listed.split(","))), *sorted(more))
