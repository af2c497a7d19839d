"""Which applications a ResourceManager lists, by its settings."""

from collections.abc import Mapping
from typing import NamedTuple

from queueadmin.connectors.yarn_rest.site import is_on
from queueadmin.schedulers.yarn import acl

FILTER = "yarn.webapp.filter-entity-list-by-user"
KEPT = "yarn.resourcemanager.max-completed-applications"
STORED = "yarn.resourcemanager.state-store.max-completed-applications"
STORES_THAT_FORGET = (".NullRMStateStore", ".MemoryRMStateStore")


class Retention(NamedTuple):
    """The defaults are for a ResourceManager whose settings cannot be read."""

    kept: int = 1000
    """How many finished applications it lists."""
    stored: int = 1000
    """How many of them it still lists after a restart, if it recovers any."""
    recovers: bool = False
    filtered: bool = False
    """Whether it may leave out applications that this reader may not view."""


def retention_of(settings: Mapping[str, str], user: str) -> Retention:
    kept = _count(settings, KEPT, Retention().kept)
    store = settings.get("yarn.resourcemanager.store.class", "").strip()
    admins = acl.parse(settings.get("yarn.admin.acl", acl.EVERYONE))
    views_all = not is_on(settings, "yarn.acl.enable") or admins.everyone or user in admins.users
    return Retention(
        kept,
        min(kept, _count(settings, STORED, kept)),
        is_on(settings, "yarn.resourcemanager.recovery.enabled") and not store.endswith(STORES_THAT_FORGET),
        is_on(settings, FILTER) and not views_all,
    )


def _count(settings: Mapping[str, str], key: str, default: int) -> int:
    text = settings.get(key, "").strip()
    return int(text) if text.isdecimal() else default
