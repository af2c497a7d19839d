"""Storing a config that drops a running partition.

As a live update, such a config hangs the scheduler for good, and every write to the ConfigMap is a live update. So hot
refresh is switched off first. The shim then ignores all later writes, also the one that switches it on again and stores
the config. The old process schedules on with its old config, and the next one starts with hot refresh as it was.
"""

from contextlib import suppress

from queueadmin.connectors.base import ConnectorError, Unreachable
from queueadmin.connectors.transport.deadline import Deadline
from queueadmin.connectors.yunikorn_kubernetes import store
from queueadmin.connectors.yunikorn_kubernetes.client.kube import Kube
from queueadmin.connectors.yunikorn_kubernetes.configmaps import Layers
from queueadmin.connectors.yunikorn_kubernetes.rest import Rest

POLL_SECONDS = 0.2


def replace_without_reload(kube: Kube, rest: Rest, content: bytes, expected: bytes, *, answering: bool) -> None:
    """A scheduler that is not `answering` cannot confirm the pause, and is given some time for it instead."""
    store.replace(kube, content, expected, dry_run=True)
    try:
        store.update(kube, Layers.pausing)
        if not _pause_shows(rest, Deadline(min(kube.deadline.left / 2, 30 if answering else 2))) and answering:
            raise Unreachable("The scheduler did not switch hot refresh off, so this config would hang it")
        store.replace(kube, content, expected)
    except ConnectorError as error:
        # Should this fail too, the annotation stays, and the next write does it.
        with suppress(ConnectorError):
            store.update(kube, Layers.resuming)
        message = f"{str(error).rstrip('.')}. The scheduler may now ignore config updates until it is restarted."
        raise (Unreachable if isinstance(error, Unreachable) else type(error))(message) from error


def _pause_shows(rest: Rest, deadline: Deadline) -> bool:
    for _ in deadline.ticks(POLL_SECONDS):
        with suppress(Unreachable):
            if not rest.loaded(deadline).hot_refresh:
                return True
    return False
