"""What the commands that need the database share. Django is set up only when one of them runs."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager

from queueadmin.cli.output import Failure
from queueadmin.home import home


@contextmanager
def database() -> Iterator[None]:
    """Set Django up on a migrated database, and turn refusals and bad settings into plain messages."""
    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import call_command

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "queueadmin.settings")
    try:
        with (home() / "migrate.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            django.setup()
            call_command("migrate", verbosity=0)
    except (ImproperlyConfigured, OSError, ValueError) as error:
        raise Failure(f"queueadmin cannot start: {error}") from None

    from queueadmin.audit.refusals import Refusal

    try:
        yield
    except (Refusal, ImproperlyConfigured) as error:
        raise Failure(str(error)) from None
