"""Reading JSON over HTTP: no redirects, a total time-out and a bounded answer."""

import ipaddress
import re
import threading
from collections.abc import Mapping
from concurrent.futures import Future
from typing import Self, TypeVar

import httpx
import msgspec

from queueadmin.connectors.base import Unreachable
from queueadmin.connectors.deadline import Deadline

T = TypeVar("T")
MAX_ANSWER = 512 * 1024 * 1024
"""A ResourceManager spends about 15 KB on each queue."""
NOT_FINITE = re.compile(rb'":(?<=\w":)(?:NaN|-?INF)')
"""Hadoop writes these bare, which is not JSON. Inside a string a quote follows a backslash, so no text matches."""


class BadStatus(Unreachable):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


def check_url(url: str) -> None:
    """Raises ValueError, which msgspec reports as a fault of the options."""
    try:
        parsed = httpx.URL(url)
    except httpx.InvalidURL as error:
        raise ValueError(f"url is not an address: {error}") from error
    if parsed.scheme not in ("http", "https") or not parsed.host or parsed.query or parsed.fragment:
        raise ValueError("url must look like http://HOST:PORT")


class Http:
    """A session with one server, which `title` names in messages. Use it in a `with` block."""

    def __init__(self, url: str, title: str, parameters: Mapping[str, str]) -> None:
        address = httpx.URL(url)
        self.name = f"{title} at {address.netloc.decode()}"
        self._client = httpx.Client(
            base_url=address,
            params=parameters,
            headers={"Accept": "application/json"},
            trust_env=not _is_loopback(address.host),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def get(self, path: str, shape: type[T], deadline: Deadline, **parameters: str) -> T:
        """Raises Unreachable, since a read changes nothing."""
        # httpx limits each socket call but not their sum, nor a name look-up.
        answer: Future[tuple[int, bytearray]] = Future()
        threading.Thread(target=self._fetch, args=(answer, path, parameters, deadline), daemon=True).start()
        try:
            status, body = answer.result(deadline.left)
        except (TimeoutError, httpx.TimeoutException) as error:
            raise Unreachable(f"{self.name} did not answer within {deadline}.") from error
        except httpx.HTTPError as error:
            raise Unreachable(f"{self.name} cannot be reached: {str(error).rstrip('.')}.") from error
        if status != httpx.codes.OK:
            raise BadStatus(f"{self.name} answered {status} for /{path}. {_advice(status)}", status)
        try:
            return msgspec.json.decode(NOT_FINITE.sub(b'":null', body), type=shape, strict=False)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise Unreachable(f"{self.name} gave an unexpected answer for /{path} ({error}). Check url.") from error

    def _fetch(
        self, answer: Future[tuple[int, bytearray]], path: str, parameters: Mapping[str, str], deadline: Deadline
    ) -> None:
        try:
            with self._client.stream("GET", path, params=parameters, timeout=deadline.left or 0.001) as response:
                body = bytearray()
                for chunk in response.iter_bytes():
                    body += chunk
                    if not deadline.left:
                        raise TimeoutError
                    if len(body) > MAX_ANSWER:
                        raise Unreachable(f"{self.name} sent more than {MAX_ANSWER >> 20} MiB for /{path}.")
                answer.set_result((response.status_code, body))
        except Exception as error:
            answer.set_exception(error)


def _advice(status: int) -> str:
    if httpx.codes.is_redirect(status):
        return "Redirects are not followed: set url to the server that answers itself."
    if status in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
        return "It wants another user, or credentials."
    return "See its log." if httpx.codes.is_server_error(status) else "Check url."


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
