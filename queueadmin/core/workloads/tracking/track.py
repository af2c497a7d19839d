"""A track: an application's samples, each as its difference from the one before. One can be added without reading it.

Each sample is a MessagePack array. It starts with the tenths of a second since the last one. If anything changed,
the differences of the six amounts follow. If its other resources or its reason changed, those come last.
"""

from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec.structs import astuple

from queueadmin.core.workloads.recording import Sample

START = Sample(0, 0, 0, 0, 0, 0, 0)
"""What the first sample is compared with."""

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(list[list[Any]]).decode
_ARRAY_OF = b"\xdd"


def same(one: Sample, other: Sample) -> bool:
    return astuple(one)[1:] == astuple(other)[1:]


def step(earlier: Sample, sample: Sample) -> bytes:
    before, after = astuple(earlier), astuple(sample)
    row: list[object] = [round(sample.at * 10) - round(earlier.at * 10)]
    if before[1:] != after[1:]:
        row += [
            int(new - old) if (new - old) % 1 == 0 else round(round(new, 3) - round(old, 3), 3)
            for old, new in zip(before[1:7], after[1:7], strict=True)
        ]
        if before[7:] != after[7:]:
            row += after[7:]
    return _encode(row)


def encode(samples: Iterable[Sample]) -> bytes:
    steps, earlier = [], START
    for sample in samples:
        steps.append(step(earlier, sample))
        earlier = sample
    return b"".join(steps)


def decode(track: bytes, count: int) -> list[Sample]:
    samples = []
    tenths = mb = cores = held = asked_mb = asked_cores = asked = 0
    rest: list[Any] = []
    for row in _decode(_ARRAY_OF + count.to_bytes(4, "big") + track):
        tenths += row[0]
        if len(row) > 1:
            mb, cores, held = round(mb + row[1], 3), round(cores + row[2], 3), held + row[3]
            asked_mb, asked_cores, asked = round(asked_mb + row[4], 3), round(asked_cores + row[5], 3), asked + row[6]
            rest = row[7:] or rest
        samples.append(Sample(tenths / 10, mb, cores, held, asked_mb, asked_cores, asked, *rest))
    return samples
