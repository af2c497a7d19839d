"""Reading JSON over HTTP: no redirects, a total time-out and a bounded answer."""

import ipaddress
import re
from collections.abc import Mapping
from typing import Self, TypeVar

import httpx2
import msgspec

from queueadmin.connectors.base import Unreachable
from queueadmin.connectors.deadline import Deadline

T = TypeVar("T")
MAX_ANSWER = 512 * 1024 * 1024
"""A ResourceManager spends about 15 KB on each queue."""
NOT_FINITE = re.compile(rb'":(?<=\w":)(?:NaN|-?INF)')
"""Hadoop writes these bare, which is not JSON. Inside a string a quote follows a backslash, so no text matches."""
CHECK_VARIABLES = "Check the worker's proxy variables (SOCKS is not supported), SSL_CERT_FILE and SSL_CERT_DIR."


class BadStatus(Unreachable):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


def check_url(url: str) -> None:
    """Raises ValueError, which msgspec reports as a fault of the options."""
    try:
        parsed = httpx2.URL(url)
    except httpx2.InvalidURL:
        # Its message quotes the part that it took for a port, which may be a password.
        raise ValueError("url is not an address. In a password, write / ? # as %2F %3F %23") from None
    if (
        parsed.scheme not in ("http", "https")
        or not parsed.host
        or parsed.query
        or parsed.fragment
        or "@" in parsed.path
    ):
        raise ValueError("url must look like http://HOST:PORT")


class Http:
    """A session with one server, which `title` names in messages. Use it in a `with` block."""

    def __init__(self, url: str, title: str, parameters: Mapping[str, str]) -> None:
        address = httpx2.URL(url)
        self.name = f"{title} at {address.netloc.decode()}"
        try:
            self._client = httpx2.Client(
                base_url=address,
                params=parameters,
                headers={"Accept": "application/json"},
                trust_env=not is_loopback(address.host),
            )
        except (ImportError, OSError, ValueError, httpx2.InvalidURL):
            # The message may quote a proxy's address, with its password.
            raise Unreachable(f"{self.name} was not called. {CHECK_VARIABLES}") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def get(self, path: str, shape: type[T], deadline: Deadline, **parameters: str) -> T:
        """Raises Unreachable, since a read changes nothing."""
        return self._ask("GET", path, None, parameters, shape, deadline)

    def post(self, path: str, content: bytes, shape: type[T], deadline: Deadline) -> T:
        """Only for a question that changes nothing. Raises Unreachable."""
        return self._ask("POST", path, content, {}, shape, deadline)

    def _ask(
        self,
        method: str,
        path: str,
        content: bytes | None,
        parameters: Mapping[str, str],
        shape: type[T],
        deadline: Deadline,
    ) -> T:
        try:
            status, body = deadline.wait_for(lambda: self._fetch(method, path, content, parameters, deadline))
        except (TimeoutError, httpx2.TimeoutException) as error:
            raise Unreachable(f"{self.name} did not answer within {deadline}.") from error
        except httpx2.HTTPError as error:
            raise Unreachable(f"{self.name} cannot be reached: {str(error).rstrip('.')}.") from error
        if status != httpx2.codes.OK:
            raise BadStatus(f"{self.name} answered {status} for /{path}. {_advice(status)}", status)
        try:
            return msgspec.json.decode(NOT_FINITE.sub(b'":null', body), type=shape, strict=False)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise Unreachable(f"{self.name} gave an unexpected answer for /{path} ({error}). Check url.") from error

    def _fetch(
        self, method: str, path: str, content: bytes | None, parameters: Mapping[str, str], deadline: Deadline
    ) -> tuple[int, bytearray]:
        timeout = deadline.left or 0.001
        with self._client.stream(method, path, content=content, params=parameters, timeout=timeout) as response:
            body = bytearray()
            for chunk in response.iter_bytes():
                body += chunk
                if not deadline.left:
                    raise TimeoutError
                if len(body) > MAX_ANSWER:
                    raise Unreachable(f"{self.name} sent more than {MAX_ANSWER >> 20} MiB for /{path}.")
            return response.status_code, body


def _advice(status: int) -> str:
    if httpx2.codes.is_redirect(status):
        return "Redirects are not followed: set url to the server that answers itself."
    if status in (httpx2.codes.UNAUTHORIZED, httpx2.codes.FORBIDDEN):
        return "It wants another user, or credentials."
    return "See its log." if httpx2.codes.is_server_error(status) else "Check url."


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
