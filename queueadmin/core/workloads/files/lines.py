"""What a line of a recording file holds."""

import msgspec

from queueadmin.core.workloads.recording import Period, RecordedApplication


class Coverage(msgspec.Struct, kw_only=True, omit_defaults=True):
    """What is known about a recording besides its applications."""

    period: Period
    poll_seconds: float
    gaps: tuple[Period, ...] = ()
    cannot_show: tuple[str, ...] = ()
    marks_last: bool = False
    """Its last line has `last`, so that a file that was cut between two lines is noticed."""


class Marks(msgspec.Struct):
    """The further keys of a download's first and last line."""

    recording: Coverage | None = None
    last: bool = False


APPLICATION = msgspec.json.Decoder(RecordedApplication, strict=False)
"""Not strict, because tools such as pandas write a count as 5.0."""
MARKS = msgspec.json.Decoder(Marks)
