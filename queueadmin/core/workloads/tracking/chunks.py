"""Ended applications, compressed together. Each chunk has a budget of bytes, and is thinned only to fit it."""

import lzma
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from queueadmin.core.workloads.recording import RecordedApplication
from queueadmin.core.workloads.tracking import track
from queueadmin.core.workloads.tracking.thinning import changes_only, thin_pods, thin_samples

CHUNK_APPLICATIONS = 128
CHUNK_BYTES = CHUNK_APPLICATIONS * 360
FEWEST = 16
"""So many samples, and so many pods, are kept even if the chunk does not fit then."""


class Packed(msgspec.Struct, array_like=True, gc=False):
    application: RecordedApplication
    """Without its samples."""
    steps: bytes
    """Its track."""
    samples: int

    @classmethod
    def of(cls, application: RecordedApplication) -> "Packed":
        samples = changes_only(application.samples)
        return cls(replace(application, samples=[]), track.encode(samples), len(samples))

    def whole(self) -> RecordedApplication:
        return replace(self.application, samples=track.decode(self.steps, self.samples))

    @property
    def detail(self) -> int:
        return max(self.samples, len(self.application.pods or ()))

    def thinned(self, most: int) -> "Packed":
        if self.detail <= most:
            return self
        samples = thin_samples(track.decode(self.steps, self.samples), most)
        pods = self.application.pods and thin_pods(self.application.pods, most)
        return Packed(replace(self.application, pods=pods), track.encode(samples), len(samples))


_decode = msgspec.msgpack.Decoder(list[Packed]).decode


def pack(applications: Sequence[Packed]) -> bytes:
    most = max(each.detail for each in applications)
    while len(packed := lzma.compress(msgspec.msgpack.encode(applications), preset=1)) > CHUNK_BYTES and most > FEWEST:
        most = max(FEWEST, _cap(applications, most, 0.9 * CHUNK_BYTES / len(packed)))
        applications = [each.thinned(most) for each in applications]
    return packed


def unpack(packed: bytes) -> list[Packed]:
    return _decode(lzma.decompress(packed))


def _cap(applications: Sequence[Packed], most: int, part: float) -> int:
    """The most that each may keep, so that this part of the whole is left. The longest lose first."""
    details = sorted(min(most, each.detail) for each in applications)
    left = part * sum(details)
    for place, detail in enumerate(details):
        if detail > (even := left / (len(details) - place)):
            return int(even)
        left -= detail
    return most - 1
