"""One run of an application during one poll: its pods come and go, and then it is reported."""

from queueadmin.core.units import MB, MEMORY, VCORE
from queueadmin.core.workloads.recording import Outcome, Pod, RecordedApplication, Sample
from queueadmin.schedulers.yunikorn.resource_names import PODS
from queueadmin.schedulers.yunikorn.workloads.answers import RECOVERED_AFTER, Listed, ListedPod
from queueadmin.schedulers.yunikorn.workloads.following.cursor import MILLISECOND, OpenPod, RunState, Sizes, hashed
from queueadmin.schedulers.yunikorn.workloads.reasons import Reason
from queueadmin.schedulers.yunikorn.workloads.sizes import size_of

PodKind = tuple[int, int, int | None, int | None, bool, bool]
"""The number of its size; when it was asked for, started and ended, in seconds; placeholder; preempted."""


class Run:
    __slots__ = ("ended", "finished", "guessed", "listed", "name", "outcome", "rejection", "sizes", "state", "touched")

    def __init__(self, name: bytes, state: RunState, sizes: Sizes, *, guessed: bool = False) -> None:
        self.name, self.state, self.sizes = name, state, sizes
        self.guessed = guessed
        """Whether a pod of it may have started at a time that no event told."""
        self.touched: set[bytes] | None = None
        """The pods that this poll's events name. Those are newer than the list. None if no event names the run."""
        self.ended: list[tuple[OpenPod, int]] = []
        self.listed: Listed | None = None
        self.finished = 0
        self.outcome: Outcome | None = None
        self.rejection = ""

    def end_pod(self, key: bytes, at: int) -> None:
        pod = self.state.pods.pop(key)
        at = max(at, pod.started or pod.asked)
        self.ended.append((pod, at))
        if pod.started:
            self.state.preempted += pod.preempted
            _add(self.state.spent, self.sizes.resources[pod.size], (at - pod.started) / 1000)

    def finish(self, outcome: Outcome, at: int, *, pods_until: int) -> None:
        for key in list(self.state.pods):
            self.end_pod(key, pods_until)
        self.outcome = outcome
        self.finished = max(at, self.state.submitted, *(ended for _, ended in self.ended))

    def describe(self, listed: Listed) -> None:
        """Take what events do not tell."""
        state, self.listed = self.state, listed
        state.partition, state.queue, state.user = listed.partition, listed.queue_name, listed.user
        if not state.serial:
            created = listed.submission_time // MILLISECOND
            # That is cut to whole seconds, so an event just after it is the better time.
            if not created <= state.submitted < created + 2000:
                state.submitted = created

    def match_pods(self, listed: Listed, since: int, now: int) -> None:
        """Make up for events that were lost. Nothing is dated before `since`, so no second is counted twice."""
        pods, touched = self.state.pods, self.touched or ()
        present = set()
        for placed, entries in ((True, listed.allocations), (False, listed.requests)):
            for entry in entries:
                # A placeholder that is being replaced can be listed twice.
                if (key := hashed(entry.allocation_key)) in present:
                    continue
                present.add(key)
                if key not in touched:
                    self._correct(key, entry, since, now, placed=placed)
                if pod := pods.get(key):
                    pod.placeholder, pod.preempted = entry.placeholder, entry.preempted
                    if not placed and pod.asked * MILLISECOND - entry.request_time > RECOVERED_AFTER:
                        pod.asked = entry.request_time // MILLISECOND
        if present:
            self.state.priority = max(entry.priority for entry in (*listed.allocations, *listed.requests))
        for key in pods.keys() - present:
            if key not in touched:
                self.end_pod(key, since)
        if self.touched is None:
            self.state.idle_since = listed.idle_since // MILLISECOND

    def _correct(self, key: bytes, entry: ListedPod, since: int, now: int, *, placed: bool) -> None:
        pod = self.state.pods.get(key)
        if pod is None:
            assert self.listed
            asked = entry.request_time // MILLISECOND
            started = max(asked, since, self.listed.started // MILLISECOND) if placed else 0
            self.state.pods[key] = OpenPod(self.sizes.number(entry.resource), asked, started)
            self.guessed |= placed
        elif self.sizes.resources[pod.size] != entry.resource:
            # No event tells of a pod that is resized in place.
            self.end_pod(key, now)
            self.state.pods[key] = OpenPod(self.sizes.number(entry.resource), now, now if placed else 0)
        elif placed and not pod.started:
            pod.started, self.guessed = now, True

    def take_history(self) -> None:
        """Where events were lost, the scheduler's own sum has the pods that no poll saw."""
        if self.listed and self.listed.resource_history:
            for name, seconds in self.listed.resource_history.total().items():
                if name != PODS:
                    self.state.spent[name] = max(self.state.spent.get(name, 0), seconds)

    def _settle_start(self, *, lossy: bool) -> None:
        state = self.state
        pods = (*state.pods.values(), *(pod for pod, _ in self.ended))
        first = min((pod.started for pod in pods if pod.started and not pod.placeholder), default=0)
        unsure = self.guessed or lossy
        if not first and not (unsure and self.listed and self.listed.first_running):
            return
        logged = self.listed.started // MILLISECOND if self.listed and unsure else 0
        if logged or (first and not self.guessed):
            state.started = max(logged or first, state.submitted)
        else:
            state.start_unseen = True

    def report(self, at: float, *, lossy: bool) -> RecordedApplication:
        state, listed, now = self.state, self.listed, round(at * 1000)
        if not (state.started or state.start_unseen):
            self._settle_start(lossy=lossy)
        if not state.serial:
            state.serial = listed.submission_time // MILLISECOND if listed and not self.rejection else state.submitted
        spent = dict(state.spent)
        kinds: dict[PodKind, int] = {}
        held: dict[int, int] = {}
        asked: dict[int, int] = {}
        running: dict[int, int] = {}
        for pod, ended in self.ended:
            kind = _kind(pod, ended)
            kinds[kind] = kinds.get(kind, 0) + 1
        for pod in state.pods.values():
            kind = _kind(pod, 0)
            kinds[kind] = kinds.get(kind, 0) + 1
            counts = held if pod.started else asked
            counts[pod.size] = counts.get(pod.size, 0) + 1
            if 0 < pod.started < now:
                running[pod.size] = running.get(pod.size, 0) + now - pod.started
        for size, milliseconds in running.items():
            _add(spent, self.sizes.resources[size], milliseconds / 1000)
        application = RecordedApplication(
            id=f"{self.name.hex()}-{state.serial}".removesuffix("000"),
            user=state.user,
            queue=state.queue,
            partition=state.partition,
            submitted=state.submitted / 1000,
            started=state.started / 1000 or None,
            finished=self.finished / 1000 or None,
            outcome=self.outcome,
            memory_seconds=round(spent.pop(MEMORY, 0) / MB, 1),
            vcore_seconds=round(spent.pop(VCORE, 0) / 1000, 3),
            other_seconds={name: round(seconds, 1) for name, seconds in spent.items()} or None,
            preempted_containers=state.preempted,
            samples=[] if self.outcome else [self._sample(at, held, asked)],
            priority=state.priority,
            pods=[
                Pod(self.sizes.recorded[size], asked_at, started, ended_at, count, placeholder, preempted)
                for (size, asked_at, started, ended_at, placeholder, preempted), count in kinds.items()
            ]
            or None,
            rejection=self.rejection,
        )
        if listed:
            _add_details(application, listed)
        return application

    def _sample(self, at: float, held: dict[int, int], asked: dict[int, int]) -> Sample:
        has, wants = self._sum(held), self._sum(asked)
        reason = ""
        if asked:
            # The flags are also set for an application that already runs, which the limits do not stop.
            starting = not held and not (self.listed and self.listed.application_state == "Running")
            if starting and self.state.queue_forbids:
                reason = Reason.QUEUE_APPLICATIONS
            elif starting and self.state.user_forbids:
                reason = Reason.USER_APPLICATIONS
            elif self.listed:
                reason = self.listed.reason(round(at * 1000) * MILLISECOND)
        return Sample(at, *has[:3], *wants[:3], has[3], wants[3], str(reason))

    def _sum(self, counts: dict[int, int]) -> tuple[float, float, int, dict[str, int] | None]:
        if not counts:
            return 0, 0, 0, None
        total: dict[str, int] = {}
        for number, count in counts.items():
            for name, amount in self.sizes.resources[number].items():
                total[name] = total.get(name, 0) + amount * count
        size = size_of(total)
        return size.memory_mb, size.vcores, sum(counts.values()), size.other


def _add(spent: dict[str, float], resources: dict[str, int], seconds: float) -> None:
    for name, amount in resources.items():
        if name != PODS:
            spent[name] = spent.get(name, 0) + amount * seconds


def _kind(pod: OpenPod, ended: int) -> PodKind:
    """In whole seconds, so that the pods of one stage count as equal."""
    asked = min(pod.asked, pod.started or pod.asked) // 1000
    return pod.size, asked, pod.started // 1000 or None, ended // 1000 or None, pod.placeholder, pod.preempted


def _add_details(application: RecordedApplication, listed: Listed) -> None:
    application.groups = listed.groups
    if listed.placeholder_data:
        application.gang = listed.gang()
    if pods := listed.allocations or listed.requests:
        tags = pods[0].allocation_tags
        application.namespace = tags.namespace
        # The shim labels a placeholder with the queue that its application asked for.
        application.asked_queue = tags.queue or tags.old_queue or None
