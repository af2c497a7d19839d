"""Between property names and addresses."""

from collections.abc import Container

from queueadmin.core.document import Address

PREFIX = "yarn.scheduler.capacity."
FOREIGN = "/"
"""Starts the key of a property outside the prefix, and is followed by its whole name."""
CHILDREN = "queues"
MAX_PATH = 2048

FAMILIES = frozenset(
    {
        "*",
        "accessible-node-labels",
        "auto-create-child-queue",
        "auto-queue-creation-v2",
        "intra-queue-preemption",
        "leaf-queue-template",
        "multi-node-sorting",
        "ordering-policy",
        "user-settings",
    }
)
"""What a queue's dotted keys start with. Any other word between dots is the name of a queue that is not listed."""


def address_of(name: str, paths: Container[str]) -> Address:
    """Where a property belongs, given the paths of the listed queues."""
    key = name[len(PREFIX) :]
    if not name.startswith(PREFIX) or not key or key.startswith(FOREIGN):
        return Address("", "", FOREIGN + name)
    path, _, own = key.rpartition(".")
    if own and path and path in paths:
        return Address("", path, own)
    cut = min(len(key) - 1, MAX_PATH + 1)
    while (cut := key.rfind(".", 0, cut)) > 0:
        if (path := key[:cut]) in paths:
            own = key[cut + 1 :]
            if "." not in own or own.partition(".")[0] in FAMILIES:
                return Address("", path, own)
            break
    return Address("", "", key)


def name_of(address: Address) -> str:
    if address.queue:
        return f"{PREFIX}{address.queue}.{address.key}"
    return address.key[1:] if address.key.startswith(FOREIGN) else PREFIX + address.key


def child_list(path: str) -> str:
    return f"{PREFIX}{path}.{CHILDREN}"
