"""Amounts as people read them."""

from collections.abc import Container, Iterable
from decimal import Decimal

from queueadmin.core.snapshot import Resources

MEMORY = "memory"
VCORE = "vcore"
MB = 1024**2
GB = 1024**3
TB = 1024**4


def number(amount: Decimal | float, places: int = 2) -> str:
    text = f"{amount:,.{places}f}"
    return text.rstrip("0").rstrip(".") if places else text


def percent(fraction: float, places: int = 2) -> str:
    return f"{number(fraction * 100, places)}%"


def size(amount: int) -> str:
    """Bytes in the binary units that operators call MB, GB and TB."""
    for unit, name, places in ((TB, "TB", 2), (GB, "GB", 1), (MB, "MB", 0), (1024, "KB", 0)):
        if abs(amount) >= unit:
            return f"{number(Decimal(amount) / unit, places)} {name}"
    return f"{amount} bytes" if amount else "0"


def duration(seconds: float) -> str:
    """Never in days: the hours of many applications together are no calendar time."""
    if round(seconds) < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5970 else f"{number(seconds / 3600, int(seconds < 360_000))} h"


def is_size(name: str) -> bool:
    """Is this resource counted in bytes?"""
    return name in (MEMORY, "ephemeral-storage") or name.startswith("hugepages-")


def noun(name: str) -> str:
    return "cores" if name == VCORE else name


def quantity(name: str, amount: int) -> str:
    if name == MEMORY:
        return size(amount) if amount else "no memory"
    if name == VCORE:
        return "1 core" if amount == 1000 else f"{number(Decimal(amount) / 1000, 3)} cores"
    return f"{size(amount)} {name}" if is_size(name) else f"{amount:,} {name}"


def figure(name: str, amount: int) -> str:
    """Without the resource's name, for where a heading gives it."""
    return size(amount) if is_size(name) else number(Decimal(amount) / (1000 if name == VCORE else 1), 3)


def only(amounts: Resources, others: Container[str]) -> Resources:
    """Memory, cores and these other resources."""
    return {name: amount for name, amount in amounts.items() if name in (MEMORY, VCORE) or name in others}


def in_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: (name != MEMORY, name != VCORE, name))


def resources(amounts: Resources) -> str:
    return ", ".join(quantity(name, amounts[name]) for name in in_order(amounts))
