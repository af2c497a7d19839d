"""The note beside a pulled file that says which revision it was edited from."""

from pathlib import Path

import msgspec

from queueadmin.cli.output import Failure, write


class Origin(msgspec.Struct):
    cluster: str
    revision: int
    checksum: str


def note_path(path: str) -> str:
    return f"{path}.base"


def read_origin(path: str) -> Origin | None:
    note = note_path(path)
    try:
        return msgspec.json.decode(Path(note).read_text(encoding="utf-8-sig"), type=Origin)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise Failure(f"{note} cannot be read: {error.strerror}.") from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise Failure(f"{note} is not as `queueadmin pull` wrote it. Restore it, or remove it.") from None


def write_with_origin(path: str, data: bytes, origin: Origin) -> None:
    """The file goes first: a note newer than its file would let an old edit pass as fresh."""
    write(path, data)
    if path != "-" and Path(path).is_file():
        write(note_path(path), msgspec.json.encode(origin) + b"\n")
