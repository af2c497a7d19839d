"""Work that waits on a cluster gets a thread of its own, so that no number of dead clusters can fill the pool."""

import logging
import threading
from collections.abc import Callable

from django.db import connection, connections
from django.urls import get_script_prefix, set_script_prefix

PATIENCE_SECONDS = 0.25

logger = logging.getLogger(__name__)

_running: set[str] = set()
_lock = threading.Lock()


def run_aside(name: str, work: Callable[[], None], *, wait: bool = True) -> None:
    """At most one thread has each name. The short wait lets the pool's size pace work that is quick."""
    if connection.in_atomic_block:
        work()  # Another thread would not see this transaction.
        return
    with _lock:
        if name in _running:
            return
        _running.add(name)
    thread = threading.Thread(target=_run, args=(name, work, get_script_prefix()), name=name, daemon=False)
    try:
        thread.start()
    except RuntimeError:
        _running.discard(name)
        raise
    thread.join(PATIENCE_SECONDS if wait else 0)


def _run(name: str, work: Callable[[], None], prefix: str) -> None:
    set_script_prefix(prefix)
    try:
        work()
    except Exception:
        logger.exception("%s broke off, and will be taken up again", name.capitalize())
    finally:
        connections.close_all()
        _running.discard(name)
