"""What a line of a recording file holds."""

import msgspec

from queueadmin.core.workloads.recording import Period, RecordedApplication


class Coverage(msgspec.Struct, kw_only=True, omit_defaults=True):
    """What is known about a recording besides its applications."""

    period: Period
    poll_seconds: float
    gaps: tuple[Period, ...] = ()
    cannot_show: tuple[str, ...] = ()
    applications: int | None = None
    """How many were written, so that a file that was cut between two lines is noticed."""


class CoveredLine(msgspec.Struct):
    """The further key of a download's first line."""

    recording: Coverage | None = None


APPLICATION = msgspec.json.Decoder(RecordedApplication)
COVERED_LINE = msgspec.json.Decoder(CoveredLine)
