"""One unfinished application, from poll to poll."""

import msgspec
from msgspec.structs import replace

from queueadmin.core.units import MB, MEMORY, VCORE
from queueadmin.core.workloads.figures.places import amounts, totals_of
from queueadmin.core.workloads.figures.sums import add_each
from queueadmin.core.workloads.recording import RecordedApplication, Sample
from queueadmin.core.workloads.tracking import track
from queueadmin.core.workloads.tracking.chunks import Packed
from queueadmin.core.workloads.tracking.thinning import thin_pods, thin_samples


class Followed(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    application: RecordedApplication
    """With the totals that the scheduler last reported, and without samples."""
    seen: float
    """When a poll last reported it."""
    steps: bytes = b""
    """Its track."""
    samples: int = 0
    newest: Sample = track.START
    """The last one in the track."""
    repeated: float | None = None
    """When a poll last saw the same again. That sample is not in the track yet."""
    waiting_since: float | None = None
    corrections: dict[str, float] | None = None
    """For each total that fell: how far what was counted is above it."""
    preempted: int = 0
    """All that were counted."""
    returned: bool = False
    """It was counted as ended, and then listed as unfinished again. Only what it does from then on is counted."""

    @classmethod
    def of(cls, application: RecordedApplication, at: float) -> "Followed":
        """One of which everything has been counted until this time."""
        packed = Packed.of(application)
        newest = application.samples[-1] if application.samples else track.START
        return cls(
            packed.application, at, packed.steps, packed.samples, newest, preempted=application.preempted_containers
        )

    @classmethod
    def on_return(cls, reported: RecordedApplication, at: float) -> "Followed":
        corrections = {name: -total for name, total in totals_of(reported).items()}
        return cls(replace(reported, pods=None), at, corrections=corrections, returned=True)

    def consumed_until(self, reported: RecordedApplication, seconds: float) -> dict[str, float]:
        """The resource-seconds since the last report.

        A total falls when the scheduler restarts or fails over, and may jump back once the nodes have reported. So
        after a fall, growth beyond what the application held is taken to be that, and is not counted again.
        """
        earlier = self.application
        consumed = amounts(
            reported.memory_seconds - earlier.memory_seconds,
            reported.vcore_seconds - earlier.vcore_seconds,
            reported.other_seconds,
        )
        if earlier.other_seconds:
            add_each(consumed, earlier.other_seconds, -1)
        if not self.corrections and min(consumed.values()) >= 0:
            return consumed
        after = totals_of(reported)
        corrections = self.corrections = self.corrections or {}
        samples = (self.newest, *reported.samples)
        held = [amounts(sample.held_mb, sample.held_vcores, sample.held_other) for sample in samples]
        for name, growth in consumed.items():
            likely = seconds * max(each.get(name, 0) for each in held)
            above = corrections.get(name, 0)
            counted = min(after.get(name, 0), likely) if growth < 0 else growth - max(0, min(above, growth - likely))
            corrections[name] = above + counted - growth
            consumed[name] = counted
        return consumed

    def update(self, reported: RecordedApplication, at: float, most: int) -> None:
        """`most` is how many samples, and how many ended pods, it may keep."""
        earlier = self.application
        application = replace(
            reported,
            samples=[],
            submitted=earlier.submitted,
            started=reported.started if earlier.started is None else earlier.started,
            queue=reported.queue or earlier.queue,
            label=reported.label or earlier.label,
            namespace=reported.namespace or earlier.namespace,
            master=reported.master or earlier.master,
            gang=reported.gang or earlier.gang,
            groups=earlier.groups if reported.groups is None else reported.groups,
            asked_queue=earlier.asked_queue if reported.asked_queue is None else reported.asked_queue,
            master_label=earlier.master_label if reported.master_label is None else reported.master_label,
        )
        if reported.pods is None:
            application.pods = earlier.pods
        else:
            pods = [pod for pod in earlier.pods or () if pod.ended is not None] + reported.pods
            many = sum(pod.ended is not None for pod in pods) > most
            application.pods = thin_pods(pods, most * 2 // 3) if many else pods
        self.application, self.seen = application, at
        for sample in reported.samples:
            self._note(sample)
        if self.samples > most:
            kept = thin_samples(track.decode(self.steps, self.samples), most * 2 // 3)
            self.steps, self.samples = track.encode(kept), len(kept)

    def _note(self, sample: Sample) -> None:
        if self.samples and track.same(self.newest, sample):
            self.repeated = sample.at
            return
        self._close_track()
        self._append(sample)

    def drop_samples_after(self, at: float) -> None:
        self._close_track()
        kept = [sample for sample in track.decode(self.steps, self.samples) if sample.at < at]
        self.steps, self.samples, self.newest = track.encode(kept), len(kept), kept[-1] if kept else track.START

    def _close_track(self) -> None:
        if self.repeated is not None:
            self._append(replace(self.newest, at=self.repeated))
            self.repeated = None

    def _append(self, sample: Sample) -> None:
        self.steps += track.step(self.newest, sample)
        self.samples, self.newest = self.samples + 1, sample

    def packed(self) -> Packed:
        """With the totals that were counted."""
        self._close_track()
        application = replace(self.application, preempted_containers=self.preempted)
        if self.returned:
            application.id += "-returned"
        if self.corrections:
            above = dict(self.corrections)
            application.memory_seconds += above.pop(MEMORY, 0) / MB
            application.vcore_seconds += above.pop(VCORE, 0) / 1000
            add_each(above, application.other_seconds or {})
            application.other_seconds = above or None
        return Packed(application, self.steps, self.samples)
