"""Whether the demo's past is being simulated right now. The sign is a file lock, so it ends with its process."""

import fcntl
from pathlib import Path
from typing import BinaryIO

from django.conf import settings

from queueadmin.clusters.models import Cluster


def announce() -> BinaryIO:
    """It lasts while any process has this file open. It waits for one that is already at work."""
    file = _path().open("wb")
    fcntl.flock(file, fcntl.LOCK_EX)
    return file


def is_simulating(cluster: Cluster) -> bool:
    if cluster.connector != "simulated" or not _path().exists():
        return False
    with _path().open("rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def _path() -> Path:
    return Path(settings.HOME, "demo", "simulating.lock")
