"""What each user of a simulated YARN cluster holds."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace

from queueadmin.core.document import QueueId
from queueadmin.core.snapshot import PENDING, Application, LiveQueue, Work
from queueadmin.core.units import GB, MEMORY, VCORE

MASTER = {MEMORY: 2 * GB, VCORE: 1000}
CONTAINER = 4 * GB


def with_work(queues: Mapping[QueueId, LiveQueue], applications: Iterable[Application]) -> dict[QueueId, LiveQueue]:
    """A leaf's running applications are all of one size."""
    by_queue: dict[QueueId, list[Application]] = {}
    for application in applications:
        by_queue.setdefault(QueueId(application.partition, application.queue), []).append(application)
    return {at: _with_users(queue, by_queue[at]) if at in by_queue else queue for at, queue in queues.items()}


def _with_users(queue: LiveQueue, applications: list[Application]) -> LiveQueue:
    counts = Counter(each.user for each in applications)
    waiting = Counter(each.user for each in applications if each.state in PENDING)
    all_running = max(1, counts.total() - waiting.total())

    def work(user: str, running: int, unstarted: int) -> Work:
        used = {name: amount * running // all_running for name, amount in queue.used[""].items()}
        masters = {name: min(amount * running, used[name]) for name, amount in MASTER.items()}
        containers = 0 if user else max(running, used[MEMORY] // CONTAINER)
        return Work(user, running, unstarted, containers, {"": used}, {"": masters})

    users = tuple(work(user, count - waiting[user], waiting[user]) for user, count in counts.items())
    return replace(queue, work=work("", counts.total() - waiting.total(), waiting.total()), users=users)
