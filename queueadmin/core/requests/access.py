"""Letting people run jobs in a queue, and nothing more."""

import re

from queueadmin.core.bulk.access import GrantAccess
from queueadmin.core.comparison import CheckedConfig
from queueadmin.core.document import BadEdit, Document, QueueId
from queueadmin.core.operations.basic import accepted
from queueadmin.core.parts.acls import Principals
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
    access = checked.access()[queue]
    missing = who.without(access.submit).without(access.administer)
    if not any(missing):
        raise Needless(f"{queue} is already open to {named(who)}.")
    users, groups = tuple(sorted(missing.users)), tuple(sorted(missing.groups))
    outcome = GrantAccess(queue=queue.path, partition=queue.partition, users=users, groups=groups).outcome(checked)
    if not outcome.changed:
        raise BadEdit(f"The list of people who may use {queue} cannot be extended. {outcome.left_out[0].text}")
    return accepted(checked, outcome.document)
