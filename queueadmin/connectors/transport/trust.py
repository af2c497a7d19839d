"""The certificates that a client trusts. Loading them costs more than a whole poll, so sessions share the result."""

import os
import ssl
import time
from functools import lru_cache
from pathlib import Path

import httpx2

from queueadmin.connectors.base import Unreachable

LIFETIME_SECONDS = 3600
"""For a change that no stamp shows, such as an edit of one file in a folder of certificates."""
VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR")


def context(ca_file: str, *, trust_env: bool) -> ssl.SSLContext:
    """That of `ca_file`, or else of the system. It is loaded again when its file changes. Threads may share it."""
    if ca_file:
        sources = [ca_file]
    else:
        system = ssl.get_default_verify_paths()
        sources = [system.openssl_cafile, system.openssl_capath, *(os.environ.get(name, "") for name in VARIABLES)]
    return _load(ca_file, trust_env, tuple(map(_stamp, sources)), time.monotonic() // LIFETIME_SECONDS)


def _stamp(path: str) -> tuple[object, ...]:
    if not path:
        return ()
    try:
        status = Path(path).stat()
    except OSError:
        return (path,)
    return path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@lru_cache(maxsize=64)
def _load(ca_file: str, trust_env: bool, _stamps: object, _age: float) -> ssl.SSLContext:
    if not ca_file:
        return httpx2.create_ssl_context(trust_env=trust_env)
    try:
        return ssl.create_default_context(cafile=ca_file)
    except ssl.SSLError as error:
        raise Unreachable(f"The ca_file {ca_file} contains no certificate in PEM form.") from error
    except OSError as error:
        raise Unreachable(f"The ca_file {ca_file} cannot be read: {error.strerror}.") from error
