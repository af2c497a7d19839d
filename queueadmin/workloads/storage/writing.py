"""One write to a cluster's recording. It is worked out with no lock, and then stored whole or not at all."""

import uuid
from collections.abc import Iterable, Mapping, Sequence

from django.db import transaction

from queueadmin.core.workloads.figures import Span
from queueadmin.core.workloads.recording import Period
from queueadmin.core.workloads.tracking.chunks import CHUNK_APPLICATIONS, Packed, pack
from queueadmin.workloads.models import Block, Chunk, Current, Gap, Recorder
from queueadmin.workloads.storage import blocks


class Write:
    def __init__(self, recorder: Recorder) -> None:
        """The recorder must have been loaded before anything else that the write is made from."""
        self.recorder = recorder
        self.fields: dict[str, object] = {}
        self.current: list[Current] = []
        self.gaps_end: float | None = None
        """Set this to cut off the gaps at a time."""
        self._blocks: dict[blocks.Place, list[Block]] = {}
        self._chunks: list[Chunk] = []
        self._gaps: list[Gap] = []

    def close_hours(self, hours: Mapping[int, Span]) -> None:
        recorder = self.recorder
        if kept := {hour: span for hour, span in hours.items() if hour >= recorder.first_hour}:
            self._blocks = blocks.with_hours(recorder.pk, kept)
            self.fields |= {"edition": uuid.uuid4().hex, "closed_until": max(recorder.closed_until, max(kept) + 1)}

    def add_ended(self, applications: Sequence[Packed]) -> None:
        for first in range(0, len(applications), CHUNK_APPLICATIONS):
            chunk = applications[first : first + CHUNK_APPLICATIONS]
            self._chunks.append(
                Chunk(
                    cluster_id=self.recorder.pk,
                    first_submitted=min(each.application.submitted for each in chunk),
                    last_finished=max(each.application.finished or each.application.submitted for each in chunk),
                    packed=pack(chunk),
                )
            )

    def add_gaps(self, gaps: Iterable[Period]) -> None:
        self._gaps += [Gap(cluster_id=self.recorder.pk, start=start, end=end) for start, end in gaps if start < end]

    @transaction.atomic
    def store(self) -> bool:
        """False if another write came first. Nothing is stored then."""
        cluster_id, serial = self.recorder.pk, self.recorder.serial
        if not Recorder.objects.filter(pk=cluster_id, serial=serial).update(serial=serial + 1, **self.fields):
            return False
        Current.objects.bulk_create(
            self.current, update_conflicts=True, unique_fields=["cluster", "kind"], update_fields=["packed"]
        )
        for step in blocks.STEPS:
            blocks.rows_at(cluster_id, [place for place in self._blocks if place.hours == step]).delete()
        Block.objects.bulk_create([row for rows in self._blocks.values() for row in rows], batch_size=100)
        Chunk.objects.bulk_create(self._chunks, batch_size=100)
        if self.gaps_end is not None:
            later = Gap.objects.filter(cluster=cluster_id, end__gt=self.gaps_end)
            later.filter(start__gte=self.gaps_end).delete()
            later.update(end=self.gaps_end)
        Gap.objects.bulk_create(self._gaps, batch_size=100)
        return True
