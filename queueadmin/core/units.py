"""Amounts as people read them."""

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


def quantity(name: str, amount: int) -> str:
    if name == MEMORY:
        return size(amount) if amount else "no memory"
    if name == VCORE:
        return "1 core" if amount == 1000 else f"{number(Decimal(amount) / 1000, 3)} cores"
    return f"{amount:,} {name}"


def resources(amounts: Resources) -> str:
    order = sorted(amounts, key=lambda name: (name != MEMORY, name != VCORE, name))
    return ", ".join(quantity(name, amounts[name]) for name in order)
