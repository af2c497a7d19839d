"""The worker process: Huey's consumer, and the sweep beside it."""

import logging
import threading
import time

from django.conf import settings
from django.db import close_old_connections
from huey.contrib.djhuey import HUEY

from queueadmin.clusters import inventory
from queueadmin.notifications import tasks as notifications
from queueadmin.rollouts import tasks as rollouts
from queueadmin.rollouts import timetable
from queueadmin.server.schema import exclusive

SWEEP_SECONDS = 0.5
SWEEPS = (rollouts.sweep, timetable.sweep, notifications.sweep)

logger = logging.getLogger(__name__)


def run() -> None:
    with exclusive():
        inventory.sync()
    threading.Thread(target=_keep_sweeping, daemon=True).start()
    # Huey's idle polling would otherwise back off to 10 s.
    HUEY.create_consumer(workers=settings.WORKER_THREADS, periodic=False, max_delay=0.3, graceful_signal="TERM").run()


def _keep_sweeping() -> None:
    while True:
        for sweep in SWEEPS:
            try:
                sweep()
            except Exception:
                logger.exception("The sweep of %s failed, and will be tried again", sweep.__module__)
                close_old_connections()
        time.sleep(SWEEP_SECONDS)
