"""One session with Kubernetes for all reads. Opening one loads certificates, and may run a credential command."""

import time
from collections import deque
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path
from typing import NamedTuple, TypeVar

from queueadmin.connectors.base import ConnectorError
from queueadmin.connectors.transport import files
from queueadmin.connectors.transport.deadline import Deadline
from queueadmin.connectors.transport.http import BadStatus
from queueadmin.connectors.yunikorn_kubernetes.client.kube import Kube
from queueadmin.connectors.yunikorn_kubernetes.options import YuniKornOptions

T = TypeVar("T")
LIFETIME_SECONDS = 600
"""For a change in a file that the kubeconfig only names."""


class _Kept(NamedTuple):
    kube: Kube
    kubeconfig: bytes
    opened: float


class KeptSession:
    """Never for a write: closing its session is what stops a write that has timed out from being sent late."""

    def __init__(self, options: YuniKornOptions) -> None:
        self.options = options
        self._idle: deque[_Kept] = deque()
        """A thread takes a session out while it uses it."""

    def read(self, call: Callable[[Kube], T], deadline: Deadline) -> T:
        kubeconfig = files.read(Path(self.options.kubeconfig), deadline) if self.options.kubeconfig else b""
        if kept := self._take(kubeconfig):
            try:
                return self._use(kept, call, deadline)
            except ConnectorError as error:
                # Its credentials may have expired, or the server's certificate may have been replaced.
                if _is_answer(error) or not deadline.left:
                    raise
        return self._use(_Kept(Kube(self.options, deadline), kubeconfig, time.monotonic()), call, deadline)

    def _take(self, kubeconfig: bytes) -> _Kept | None:
        try:
            kept = self._idle.pop()
        except IndexError:
            return None
        if kept.kubeconfig == kubeconfig and time.monotonic() - kept.opened < LIFETIME_SECONDS:
            return kept
        kept.kube.close()
        return None

    def _use(self, kept: _Kept, call: Callable[[Kube], T], deadline: Deadline) -> T:
        kept.kube.deadline, works = deadline, False
        try:
            found, works = call(kept.kube), True
        except ConnectorError as error:
            works = _is_answer(error)
            raise
        finally:
            if works and not self._idle:
                self._idle.append(kept)
            else:
                kept.kube.close()
        return found


def _is_answer(error: ConnectorError) -> bool:
    """A new session would get the same."""
    return isinstance(error, BadStatus) and error.status != HTTPStatus.UNAUTHORIZED
