"""Figures for each queue and span of time, which can be added up. Amounts are in the units of `Resources`."""

from queueadmin.core.workloads.figures.histogram import Histogram
from queueadmin.core.workloads.figures.span import ALL, Span
from queueadmin.core.workloads.figures.sums import Amounts, Figures, Use

__all__ = ["ALL", "Amounts", "Figures", "Histogram", "Span", "Use"]
