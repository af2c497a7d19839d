"""What an application must pass before its master may be given a container."""

from collections import Counter, deque
from collections.abc import Callable
from heapq import heappop, heappush

from queueadmin.core.workloads.replay.jobs import Job
from queueadmin.schedulers.hadoop import java
from queueadmin.schedulers.yarn.model import ANY_LABEL, Kind, Tree
from queueadmin.schedulers.yarn.per_user.room import cluster_applications, user_parallel
from queueadmin.schedulers.yarn.workloads.replay.arithmetic import Amount
from queueadmin.schedulers.yarn.workloads.replay.nodes import Container
from queueadmin.schedulers.yarn.workloads.replay.sharing import count
from queueadmin.schedulers.yarn.workloads.replay.state import Application, QueueCounts, QueueUse, UserUse


class Admission:
    """In turn: maximum-applications rejects it, max-parallel-apps holds it, and the room for masters holds it."""

    def __init__(self, tree: Tree, activated: Callable[[Application], None]) -> None:
        self._activated = activated
        self._runnable: Counter[str] = Counter()
        self._held: dict[tuple[QueueCounts, str], deque[Application]] = {}
        self.load(tree)

    def load(self, tree: Tree) -> None:
        self._tree = tree
        self._most_applications = cluster_applications(tree)
        self._user_parallel: dict[str, int] = {}

    def has_place(self, queue: QueueCounts, user: str) -> bool:
        settings = queue.settings
        if queue.lineage[-1].applications >= self._most_applications:
            return False
        if settings.parent and settings.parent.kind is Kind.V1:
            return True
        most, most_of_user = settings.max_applications, settings.max_applications_per_user
        return (most is None or queue.applications < most) and (
            most_of_user is None or queue.sharing.applications.get(user, 0) < most_of_user
        )

    def add(self, application: Application) -> None:
        queue, user = application.queue, application.job.user
        for each in queue.lineage:
            each.applications += 1
        count(queue.sharing.applications, user, 1)
        if application.job.started is not None:
            self._count_runnable(application, 1)
            self._activate(application)
        elif self._may_run(queue, user):
            self._let_in(application)
        else:
            self._held.setdefault((queue, user), deque()).append(application)
        if user in queue.sharing.activated:
            application.master_is_counted = True
            queue.sharing.count_request(user, 1)

    def remove(self, application: Application) -> None:
        queue, user = application.queue, application.job.user
        for each in queue.lineage:
            each.applications -= 1
        count(queue.sharing.applications, user, -1)
        if application.is_activated:
            self._count_master(application, -1)
        if application.is_runnable:
            self._count_runnable(application, -1)
        if not count(queue.sharing.tracked, user, -1):
            _forget(queue, user)
        self.activate_waiting(queue)
        self.release_held()

    def release_held(self) -> None:
        """Let in the oldest applications for which max-parallel-apps has room."""
        while self._held and (free := [key for key in self._held if self._may_run(*key)]):
            key = min(free, key=lambda each: self._held[each][0].job.submitted)
            application = self._held[key].popleft()
            if not self._held[key]:
                del self._held[key]
            if not application.has_ended:
                self._let_in(application)

    def activate_waiting(self, queue: QueueCounts) -> None:
        """The scheduler looks only when an application of this queue comes or goes."""
        inactive = queue.inactive
        while inactive and (fitting := [key for key in inactive if _master_fits(*key)]):
            key = min(fitting, key=lambda each: inactive[each][0][0])
            _, application = heappop(inactive[key])
            if not inactive[key]:
                del inactive[key]
            if not application.has_ended:
                self._activate(application)

    def _may_run(self, queue: QueueCounts, user: str) -> bool:
        for each in queue.lineage:
            if each.runnable >= each.settings.max_parallel_apps:
                return False
        if (most := self._user_parallel.get(user)) is None:
            most = self._user_parallel[user] = user_parallel(self._tree, user).applications
        return self._runnable[user] < most

    def _let_in(self, application: Application) -> None:
        self._count_runnable(application, 1)
        waiting = application.queue.inactive.setdefault((application.master_user, application.master.amount), [])
        heappush(waiting, (application.order, application))
        self.activate_waiting(application.queue)

    def _activate(self, application: Application) -> None:
        application.is_activated = True
        self._count_master(application, 1)
        self._activated(application)

    def _count_runnable(self, application: Application, more: int) -> None:
        application.is_runnable = more > 0
        if application.is_runnable:
            count(application.queue.sharing.tracked, application.job.user, 1)
        self._runnable[application.job.user] += more
        count(application.queue.sharing.runnable, application.job.user, more)
        for each in application.queue.lineage:
            each.runnable += more

    def _count_master(self, application: Application, more: int) -> None:
        user, amount = application.master_user, more * application.master.amount
        count(application.queue.sharing.activated, user.name, more)
        user.masters += amount
        user.leaf.masters += amount


def _forget(queue: QueueCounts, name: str) -> None:
    """What the user holds no longer counts. They do not count as active until all their requests have been met."""
    queue.sharing.active.pop(name, None)
    for use in queue.uses.values():
        if user := use.users.get(name):
            user.forgotten = user.used


def has_labels(queue: QueueCounts, job: Job) -> bool:
    labels = queue.settings.labels
    return ANY_LABEL in labels or all(each in labels for each in (job.label, job.master_label) if each)


def is_above_maximum(container: Container, queue: QueueCounts) -> bool:
    """Only the queue file's maximum counts. The cluster's is the same as when the job really ran."""
    written = queue.settings.written_allocation
    return any(written) and any(most and size > most for size, most in zip(container.vector, written, strict=True))


def can_ever_run(container: Container, user: UserUse, application: Application) -> bool:
    leaf = user.leaf
    beside = (
        application.master.amount if application.result.started is not None and user is application.master_user else 0
    )
    fits = container.places and leaf.nodes.arithmetic.how_many(leaf.ceiling, beside, container.amount) > 0
    return bool(fits) and not is_above_maximum(container, application.queue)


def _master_fits(user: UserUse, master: Amount) -> bool:
    """The first master of a queue starts whatever its size."""
    leaf = user.leaf
    if not leaf.masters:
        return True
    how_many = leaf.nodes.arithmetic.how_many
    return how_many(_for_user(user), user.masters, master) > 0 and how_many(_for_queue(leaf), leaf.masters, master) > 0


def _for_queue(leaf: QueueUse) -> Amount:
    """A part of what the queue could have now: its own use and what is free, and at least its guarantee."""
    room, arithmetic = leaf.room, leaf.nodes.arithmetic
    megabytes = arithmetic.megabytes
    reach = 0.0
    if not room.label:
        reach = megabytes(leaf.used) + min([megabytes(each.ceiling) - megabytes(each.used) for each in leaf.capped])
    step = room.step[0] or 1
    usable = max(reach // step * step, leaf.guarantee)
    return arithmetic.spread(-(-int(usable * room.portion.am_percent + 0.5) // step) * step)


def _for_user(user: UserUse) -> Amount:
    leaf = user.leaf
    room, settings = leaf.room, leaf.counts.settings
    sharing = max(1, leaf.counts.sharing.users_with_masters) if settings.user_limit < 100 else 1
    if (limit := leaf.master_limits.get((sharing, user.weight))) is None:
        part = room.portion.am_percent
        if room.has_factor:
            own = min(java.f32(max(settings.user_limit / 100, 1 / sharing) * user.weight), 1)
            part = java.f32(java.f32(part * own) * settings.user_limit_factor)
        vector = room.tree.calculator.scale_up(room.portion.minimum, part, room.step)
        limit = leaf.master_limits[sharing, user.weight] = leaf.nodes.arithmetic.pack(vector)
    return limit
