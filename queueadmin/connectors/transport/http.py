"""JSON over HTTP: no redirects, a total time-out, a bounded answer, and retries for reads alone."""

import base64
import ipaddress
import ssl
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self, TypeVar

import httpx2
import msgspec

from queueadmin.connectors.base import Options, Unknown, Unreachable
from queueadmin.connectors.transport import files, trust
from queueadmin.connectors.transport.deadline import Deadline
from queueadmin.connectors.transport.kerberos import Tickets
from queueadmin.schedulers.hadoop import json_answers

T = TypeVar("T")
JSON = "application/json"
MAX_ANSWER = 512 * 1024 * 1024
"""A ResourceManager spends about 15 KB on each queue."""
CHECK_VARIABLES = "Check the worker's proxy variables (SOCKS is not supported), SSL_CERT_FILE and SSL_CERT_DIR."
CHECK_ADDRESS = "Check that it is running, and its host and port in clusters.toml."
RETRY_PAUSES = (0.2, 1.0)
TRANSIENT_STATUSES = (502, 503, 504)
NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, httpx2.LocalProtocolError)


class NotListening(Unreachable):
    """The host is up and refused the connection, so the server's process is not running."""


@dataclass(frozen=True)
class Answer:
    status: int
    body: bytes
    wants_kerberos: bool = False
    headers: Mapping[str, str] = field(default_factory=dict)
    """By lower-case name."""


class BadStatus(Unreachable):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Unexpected(Unreachable):
    """The server answered 200, but with something else than was asked for."""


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


def require_encryption(options: Options, key: str, url: str, secret: str = "") -> None:
    """Raises ValueError if `secret`, or a password in the address itself, would cross a network unencrypted."""
    try:
        address = httpx2.URL(url)
    except httpx2.InvalidURL:
        raise ValueError(f"{key} is not an address") from None
    secret = secret or ("the password in it" if address.userinfo else "")
    if secret and address.scheme == "http" and not is_loopback(address.host) and not options.allow_plain_http:
        raise ValueError(
            f"{key} starts with http://, so {secret} would go to {address.host} unencrypted. "
            "Use https://, or set allow_plain_http = true"
        )


def basic_authorization(user: str, password_file: str, deadline: Deadline) -> str:
    """The value of the Authorization header. The file is read for each operation, so the password can be rotated."""
    lines = files.read(Path(password_file), deadline).removeprefix(b"\xef\xbb\xbf").strip(b"\r\n").splitlines()
    if len(lines) != 1:
        raise Unreachable(f"{password_file} must contain only the password, on one line.")
    return f"Basic {base64.b64encode(user.encode() + b':' + lines[0]).decode()}"


class Http:
    """A session with one server, which `title` names in messages. Use it in a `with` block."""

    def __init__(
        self,
        url: str,
        title: str,
        parameters: Mapping[str, str],
        *,
        ca_file: str = "",
        tickets: Tickets | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        address = httpx2.URL(url)
        self.name = f"{title} at {address.netloc.decode()}"
        self._host, self._tickets = address.host, tickets
        trust_env = not is_loopback(address.host)
        try:
            self._client = httpx2.Client(
                base_url=address,
                params=parameters,
                headers={"Accept": JSON, **(headers or {})},
                verify=trust.context(ca_file, trust_env=trust_env),
                trust_env=trust_env,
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
        return self.decode(self._ask("GET", path, None, parameters, deadline), path, shape)

    def get_any(self, path: str, deadline: Deadline, **parameters: str) -> Answer:
        """A read whose status the caller judges. Raises Unreachable."""
        return self._ask("GET", path, None, parameters, deadline)

    def post(self, path: str, content: bytes, shape: type[T], deadline: Deadline) -> T:
        """Only for a question that changes nothing. Raises Unreachable."""
        return self.decode(self._ask("POST", path, content, {}, deadline), path, shape)

    def send(self, method: str, path: str, content: bytes, deadline: Deadline, content_type: str = JSON) -> Answer:
        """A request that changes something, so it is made once. The caller judges the status.

        Raises Unreachable if it never left, and Unknown if no answer came.
        """
        headers = {"Content-Type": content_type, **self._credentials(deadline)}
        if not deadline.left:
            raise Unreachable(f"{self.name} was not called, because the time-out of {deadline} had passed.")
        try:
            return self._fetch(method, path, content, {}, headers, deadline)
        except NEVER_SENT as error:
            raise self._unreachable(error, deadline) from error
        except (TimeoutError, httpx2.HTTPError, Unreachable) as error:
            cause = str(error).rstrip(".") or f"no answer within {deadline}"
            raise Unknown(f"The request to {self.name} was interrupted ({cause}). It may have taken effect.") from error

    def decode(self, answer: Answer, path: str, shape: type[T]) -> T:
        """Raises Unreachable for any answer but a 200 of that shape."""
        if answer.status != httpx2.codes.OK:
            raise self.bad_status(answer, path)
        try:
            return json_answers.decode(answer.body, shape)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise Unexpected(f"{self.name} gave an unexpected answer for /{path} ({error}). Check url.") from error

    def bad_status(self, answer: Answer, path: str) -> BadStatus:
        return BadStatus(f"{self.name} answered {answer.status} for /{path}. {self._advice(answer)}", answer.status)

    def _ask(
        self, method: str, path: str, content: bytes | None, parameters: Mapping[str, str], deadline: Deadline
    ) -> Answer:
        pauses = list(RETRY_PAUSES)
        while True:
            last = not pauses or deadline.left <= 2 * pauses[0]
            try:
                answer = self._fetch(method, path, content, parameters, self._credentials(deadline), deadline)
                if last or answer.status not in TRANSIENT_STATUSES:
                    return answer
            except (TimeoutError, httpx2.HTTPError) as error:
                if last or not isinstance(error, httpx2.ReadError | httpx2.WriteError | httpx2.RemoteProtocolError):
                    raise self._unreachable(error, deadline) from error
            time.sleep(pauses.pop(0))

    def _credentials(self, deadline: Deadline) -> dict[str, str]:
        return {"Authorization": self._tickets.negotiate(self._host, deadline)} if self._tickets else {}

    def _fetch(
        self,
        method: str,
        path: str,
        content: bytes | None,
        parameters: Mapping[str, str],
        headers: Mapping[str, str],
        deadline: Deadline,
    ) -> Answer:
        def never_late(event: str, _: object) -> None:
            # A name lookup has no time-out, so the call that was left behind could connect long after.
            if event.endswith(".send_request_headers.started") and not deadline.left:
                raise TimeoutError

        def fetch() -> Answer:
            with self._client.stream(
                method,
                path,
                content=content,
                params=parameters,
                headers=headers,
                timeout=deadline.left or 0.001,
                extensions={"trace": never_late},
            ) as response:
                body = bytearray()
                for chunk in response.iter_bytes():
                    body += chunk
                    if not deadline.left:
                        raise TimeoutError
                    if len(body) > MAX_ANSWER:
                        raise Unreachable(f"{self.name} sent more than {MAX_ANSWER >> 20} MiB for /{path}.")
                challenge = response.headers.get("WWW-Authenticate", "")
                return Answer(response.status_code, bytes(body), "negotiate" in challenge.lower(), response.headers)

        return deadline.wait_for(fetch)

    def _unreachable(self, error: Exception, deadline: Deadline) -> Unreachable:
        if isinstance(error, TimeoutError | httpx2.TimeoutException):
            return Unreachable(f"{self.name} did not answer within {deadline}.")
        message = f"{self.name} cannot be reached: {str(error).rstrip('.')}."
        for cause in _causes(error):
            if isinstance(cause, ssl.SSLCertVerificationError):
                return Unreachable(
                    f"The certificate of {self.name} is not trusted: {cause.verify_message.rstrip('.')}. Set ca_file "
                    "to the authority that signed it. The host in url must be a name in the certificate."
                )
            if isinstance(cause, ssl.SSLError):
                return Unreachable(f"{message} Check that this port serves HTTPS.")
            if isinstance(cause, ConnectionRefusedError):
                return NotListening(f"{message} {CHECK_ADDRESS}")
        if isinstance(error, httpx2.RemoteProtocolError) and self._client.base_url.scheme == "http":
            return Unreachable(f"{message} If this port serves HTTPS, url must start with https.")
        return Unreachable(f"{message} {CHECK_ADDRESS}" if isinstance(error, httpx2.ConnectError) else message)

    def _advice(self, answer: Answer) -> str:
        if httpx2.codes.is_redirect(answer.status):
            return "Redirects are not followed: set url to the final address."
        if answer.status not in (httpx2.codes.UNAUTHORIZED, httpx2.codes.FORBIDDEN):
            return "See its log." if httpx2.codes.is_server_error(answer.status) else "Check url."
        if self._tickets and (answer.wants_kerberos or b"GSSException" in answer.body):
            return (
                "It did not accept the Kerberos ticket. Check that its keytab has the current key of "
                f"HTTP/{self._host}, and that its clock is within five minutes of this machine's."
            )
        if answer.wants_kerberos:
            return "It requires Kerberos: set kerberos, with a principal and a keytab."
        return "It requires a different user, or credentials."


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
