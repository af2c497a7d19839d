"""Bringing the database up to this release, one process at a time."""

import fcntl
import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from huey.contrib.djhuey import HUEY

from queueadmin.server.models import SecretKey

LOCK = int.from_bytes(b"queueadm")


@contextmanager
def exclusive() -> Iterator[None]:
    """Processes that start together take turns. The lock ends with its process, however that ends."""
    if connection.vendor == "postgresql":
        holder = connection.copy()
        try:
            holder.cursor().execute("SELECT pg_advisory_lock(%s)", [LOCK])
            yield
        finally:
            holder.close()
    else:
        with (settings.HOME / "migrate.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield


def migrate() -> None:
    """The caller holds `exclusive`."""
    call_command("migrate", verbosity=0)
    if connection.vendor == "postgresql":
        SecretKey.objects.get_or_create(pk=1, defaults={"value": secrets.token_urlsafe(50)})
        if not settings.REDIS_URL and HUEY.storage.table_task not in connection.introspection.table_names():
            HUEY.storage.initialize_schema()


def is_migrated() -> bool:
    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())
