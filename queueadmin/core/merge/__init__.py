"""Three-way merge by queue and setting. "Ours" is the edit and "theirs" is the live config."""

from queueadmin.core.merge.conflicts import Choice, Conflict, Decision, Row
from queueadmin.core.merge.merger import Merge, merge

__all__ = ["Choice", "Conflict", "Decision", "Merge", "Row", "merge"]
