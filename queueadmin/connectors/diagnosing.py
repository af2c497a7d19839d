"""Turning a trial into a line of `queueadmin doctor`."""

from collections.abc import Callable

from queueadmin.connectors.base import ConnectorError, Diagnosis


def tried(subject: str, trial: Callable[..., object], *arguments: object) -> Diagnosis:
    """A connector's errors carry their own advice."""
    try:
        trial(*arguments)
    except ConnectorError as error:
        return Diagnosis(subject, str(error))
    return Diagnosis(subject)
