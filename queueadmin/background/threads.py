"""Work that waits on a cluster gets a thread of its own, so that no number of dead clusters can fill the pool."""

import logging
import threading
import time
from collections.abc import Callable

from django.db import connection, connections
from django.urls import get_script_prefix, set_script_prefix

PATIENCE_SECONDS = 0.25

logger = logging.getLogger(__name__)

stopping = threading.Event()
"""Set when this worker has been told to stop."""

_running: dict[str, threading.Thread] = {}
_lock = threading.Lock()


def run_in_thread(name: str, work: Callable[[], None], *, wait: bool = True, writes: bool = False) -> None:
    """At most one thread has each name. The short wait lets the pool's size pace work that is quick."""
    if connection.in_atomic_block:
        work()  # Another thread would not see this transaction.
        return
    thread = threading.Thread(target=_run, args=(name, work, get_script_prefix()), name=name, daemon=not writes)
    with _lock:
        if name in _running:
            return
        thread.start()
        _running[name] = thread
    thread.join(PATIENCE_SECONDS if wait else 0)


def release_connection() -> None:
    """Before waiting on a cluster, or clusters that hang would use up the database's connections.

    SQLite has no such limit, and reads its whole schema for each new connection.
    """
    if connection.vendor != "sqlite" and not connection.in_atomic_block:
        connection.close()


def join_all(seconds_for_reads: float) -> None:
    """Wait for all work that writes to a cluster, however long it takes: each of its calls has a deadline."""
    until = time.monotonic() + seconds_for_reads
    with _lock:
        threads = list(_running.values())
    for thread in threads:
        if not thread.daemon:
            thread.join(max(0, until - time.monotonic()))
            if thread.is_alive():
                logger.warning("Stopping as soon as %s has finished its step", thread.name)
    for thread in threads:
        thread.join(max(0, until - time.monotonic()) if thread.daemon else None)


def _run(name: str, work: Callable[[], None], prefix: str) -> None:
    set_script_prefix(prefix)
    try:
        work()
    except Exception:
        logger.exception("%s was interrupted and will be retried", name.capitalize())
    finally:
        connections.close_all()
        with _lock:
            del _running[name]
