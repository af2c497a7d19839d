"""The worker process: Huey's consumer, and the sweeps beside it."""

import logging
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from django.conf import settings
from django.db import DatabaseError, close_old_connections
from django.urls import set_script_prefix
from huey.consumer import Consumer
from huey.contrib.djhuey import HUEY

from queueadmin.background import threads
from queueadmin.changes import replays as change_replays
from queueadmin.changes.house_rules import tasks as house_rules
from queueadmin.clusters import inventory
from queueadmin.clusters.polling import tasks as polling
from queueadmin.identity import tasks as identity
from queueadmin.notifications import long_waits
from queueadmin.notifications import tasks as notifications
from queueadmin.outcomes import tasks as outcomes
from queueadmin.requests import following
from queueadmin.rollouts import tasks as rollouts
from queueadmin.rollouts.schedules import tasks as schedules
from queueadmin.rollouts.standing import tasks as standing
from queueadmin.server import heartbeat
from queueadmin.server.schema import exclusive
from queueadmin.workloads import tasks as recording
from queueadmin.workloads.replays import runner as replays

SWEEP_SECONDS = 0.5
RETRY_SECONDS = 5
POLL_GRACE_SECONDS = 3
SWEEPS: dict[Callable[[], object], float] = {
    rollouts.sweep: SWEEP_SECONDS,
    polling.sweep: SWEEP_SECONDS,
    recording.sweep: RETRY_SECONDS,
    recording.expire_all: recording.EXPIRE_EVERY.total_seconds(),
    replays.sweep: SWEEP_SECONDS,
    change_replays.sweep: change_replays.EVERY.total_seconds(),
    house_rules.sweep: change_replays.EVERY.total_seconds(),
    outcomes.sweep: outcomes.EVERY.total_seconds(),
    schedules.sweep: SWEEP_SECONDS,
    standing.sweep: SWEEP_SECONDS,
    notifications.sweep: SWEEP_SECONDS,
    long_waits.sweep: long_waits.EVERY.total_seconds(),
    following.sweep: following.EVERY.total_seconds(),
    identity.sweep: identity.EVERY.total_seconds(),
    heartbeat.beat: heartbeat.BEAT_SECONDS,
}
"""Each with the pause between two runs."""

logger = logging.getLogger(__name__)


def run() -> None:
    with exclusive():
        inventory.sync()
    sweeper = threading.Thread(target=_keep_sweeping, args=[threads.stopping], daemon=True)
    sweeper.start()
    HUEY.on_startup()(_link_under_the_sub_path)
    # Huey's idle polling would otherwise back off to 10 s.
    consumer = HUEY.create_consumer(workers=settings.WORKER_THREADS, periodic=False, max_delay=0.3)
    _consume_until_told(consumer)
    threads.stopping.set()
    consumer.stop(graceful=True)
    threads.join_all(POLL_GRACE_SECONDS)
    sweeper.join(RETRY_SECONDS)
    close_old_connections()
    with suppress(DatabaseError):  # Its heartbeat then runs out within a minute.
        heartbeat.sign_off()


def _consume_until_told(consumer: Consumer) -> None:
    """Huey's own handlers would break off a step at SIGINT, at SIGHUP, and at a second SIGTERM."""
    told: list[int] = []

    def note(number: int, _: object) -> None:
        told.append(number)
        if number == signal.SIGINT:  # A second Ctrl-C ends it at once.
            signal.signal(number, signal.SIG_DFL)

    consumer.start()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, note)
    while not told:
        time.sleep(0.2)
        consumer.check_worker_health()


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
