"""JSON as Hadoop's web services write it."""

import re
from typing import TypeVar

import msgspec

T = TypeVar("T")
NOT_FINITE = re.compile(rb'":(?<=\w":)(?:NaN|-?INF)')
"""Hadoop writes these bare, which is not JSON. Inside a string a quote follows a backslash, so no text matches."""


def decode(content: bytes, shape: type[T]) -> T:
    """Raises what msgspec does. The search for bare words costs more than decoding, so it comes second."""
    try:
        return msgspec.json.decode(content, type=shape, strict=False)
    except msgspec.ValidationError:
        raise
    except msgspec.DecodeError:
        return msgspec.json.decode(NOT_FINITE.sub(b'":null', content), type=shape, strict=False)
