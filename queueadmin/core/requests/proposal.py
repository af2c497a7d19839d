"""What meeting a request gives: an edit, or the reason why there is none."""

from typing import NamedTuple

from queueadmin.core.document import BadEdit, Document


class Proposal(NamedTuple):
    document: Document
    why: str = ""
    """How the capacity was chosen, in words for the requester."""


class Needless(BadEdit):
    """The config gives what is asked for already."""
