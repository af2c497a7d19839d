"""Queue paths, whose parts are joined by dots."""

from collections.abc import Container, Iterator


def above(path: str) -> str:
    """The path less its last part. Empty for a root."""
    return path.rpartition(".")[0]


def last_part(path: str) -> str:
    return path.rpartition(".")[2]


def upwards(path: str) -> Iterator[str]:
    """The path, then each shorter one up to the root."""
    while path:
        yield path
        path = above(path)


def nearest(path: str, existing: Container[str]) -> str:
    """The path itself, or its closest ancestor that exists. Empty if none does."""
    while path and path not in existing:
        path = above(path)
    return path


def is_within(path: str, top: str) -> bool:
    return f"{path}.".startswith(f"{top}.")
