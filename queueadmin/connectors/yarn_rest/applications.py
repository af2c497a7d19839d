"""Moving and killing an application."""

import re

import httpx2
import msgspec

from queueadmin.connectors.base import Refused, Unknown, Unreachable
from queueadmin.connectors.deadline import Deadline
from queueadmin.connectors.yarn_rest.managers import Managers
from queueadmin.connectors.yarn_rest.reader import API, FINISHED, Reader

POLL_SECONDS = 0.25


class _State(msgspec.Struct):
    state: str


class _StateAnswer(msgspec.Struct):
    state: str = ""
    appstate: _State | None = None
    """3.5 wraps some answers."""


def move(managers: Managers, application: str, queue: str) -> None:
    deadline = Deadline(managers.options.timeout)
    with managers.reader(managers.active(deadline)) as reader:
        _put(reader, _path(application, "queue"), {"queue": queue}, deadline)


def kill(managers: Managers, application: str) -> None:
    """Returns once it has ended, in whichever way."""
    path, deadline = _path(application, "state"), Deadline(managers.options.timeout)
    with managers.reader(managers.active(deadline)) as reader:
        _put(reader, path, {"state": "KILLED"}, deadline)
        try:
            for _ in deadline.ticks(POLL_SECONDS):
                answer = reader.get(path, _StateAnswer, deadline)
                if (answer.appstate or answer).state in FINISHED.split(","):
                    return
        except Unreachable as error:
            raise Unknown(f"{application} was told to end, but was not seen to. {error}") from error
    raise Unknown(f"{application} was told to end, but had not after {deadline}.")


def _path(application: str, part: str) -> str:
    if not re.fullmatch(r"application_[0-9]+_[0-9]+", application):
        raise Refused(f"{application[:80]!r} is not the id of a YARN application.")
    return f"{API}/apps/{application}/{part}"


def _put(reader: Reader, path: str, body: dict[str, str], deadline: Deadline) -> None:
    answer = reader.send("PUT", path, msgspec.json.encode(body), deadline)
    if not httpx2.codes.is_success(answer.status):
        raise reader.failure(answer, path)
