"""The worker process: Huey's consumer, and the sweeps beside it."""

import logging
import threading
import time
from collections.abc import Callable

from django.conf import settings
from django.db import close_old_connections
from django.urls import set_script_prefix
from huey.contrib.djhuey import HUEY

from queueadmin.clusters import inventory
from queueadmin.identity import tasks as identity
from queueadmin.notifications import tasks as notifications
from queueadmin.rollouts import tasks as rollouts
from queueadmin.rollouts import timetable
from queueadmin.server import heartbeat
from queueadmin.server.schema import exclusive

SWEEP_SECONDS = 0.5
RETRY_SECONDS = 5
SWEEPS: dict[Callable[[], object], float] = {
    rollouts.sweep: SWEEP_SECONDS,
    timetable.sweep: SWEEP_SECONDS,
    notifications.sweep: SWEEP_SECONDS,
    identity.sweep: identity.EVERY.total_seconds(),
    heartbeat.beat: heartbeat.BEAT_SECONDS,
}
"""Each with the pause between two runs."""

logger = logging.getLogger(__name__)


def run() -> None:
    with exclusive():
        inventory.sync()
    stopping = threading.Event()
    sweeper = threading.Thread(target=_keep_sweeping, args=[stopping], daemon=True)
    sweeper.start()
    HUEY.on_startup()(_link_under_the_sub_path)
    # Huey's idle polling would otherwise back off to 10 s.
    HUEY.create_consumer(workers=settings.WORKER_THREADS, periodic=False, max_delay=0.3, graceful_signal="TERM").run()
    stopping.set()
    sweeper.join(RETRY_SECONDS)
    close_old_connections()
    heartbeat.sign_off()


def _link_under_the_sub_path() -> None:
    """Django keeps this for each thread, and sets it only in those that serve a request."""
    set_script_prefix(settings.SUB_PATH)


def _keep_sweeping(stopping: threading.Event) -> None:
    _link_under_the_sub_path()
    due = dict.fromkeys(SWEEPS, 0.0)
    while not stopping.is_set():
        for sweep in [each for each in SWEEPS if due[each] <= time.monotonic()]:
            try:
                sweep()
                due[sweep] = time.monotonic() + SWEEPS[sweep]
            except Exception:
                logger.exception("The sweep of %s failed, and will be tried again", sweep.__module__)
                close_old_connections()
                due[sweep] = time.monotonic() + RETRY_SECONDS
        stopping.wait(min(due.values()) - time.monotonic())
