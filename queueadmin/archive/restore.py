"""Restoring a backup into an empty database: all of it, or nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

from django.core.exceptions import ValidationError
from django.db import IntegrityError, connection, transaction

from queueadmin.archive import records
from queueadmin.archive.loading import load, migrations_of
from queueadmin.archive.tables import NOT_KEPT, tables_after
from queueadmin.audit.refusals import Invalid, Refusal
from queueadmin.clusters.access import lock_cluster
from queueadmin.clusters.verification import Report, verify
from queueadmin.notifications.outbox import skip_backlog
from queueadmin.rollouts.models import Phase, Rollout
from queueadmin.rollouts.progress import finish
from queueadmin.server import schema

FILLED_BY_MIGRATING = {"auth.permission", "contenttypes.contenttype", *NOT_KEPT}
INTERRUPTED = (
    "It was under way when the backup was made that this server was restored from, and may have gone further since. "
    "Check the cluster."
)


@dataclass(frozen=True)
class Restored:
    made: str
    report: Report
    held: list[Rollout]


def restore(file: IO[bytes], *, resume_rollouts: bool = False, keep_unverified: bool = False) -> Restored:
    records.check(file)
    stream = records.read(file)
    with schema.exclusive(), _all_or_nothing():
        try:
            header = next(stream)
            load(migrations_of(header), stream)
            made = str(header["made"])
        except (LookupError, TypeError, ValueError, ValidationError, IntegrityError) as error:
            raise Invalid(f"The backup's rows do not fit together: {error}. Use another copy.") from None
        schema.migrate()
        report = verify()
        if not report.ok and not keep_unverified:
            raise Invalid(
                f"The backup's history does not verify, so nothing was restored. {report.problems[0]} "
                "To restore it all the same, add --keep-unverified."
            )
        if resume_rollouts:
            return Restored(made, report, [])
        skip_backlog()
        return Restored(made, report, _hold_rollouts())


@contextmanager
def _all_or_nothing() -> Iterator[None]:
    """Migrations cannot share one transaction. So a mark keeps servers off until the end, even after a kill."""
    if schema.RESTORING not in connection.introspection.table_names():
        _require_empty()
        connection.cursor().execute(f"CREATE TABLE {schema.RESTORING} (mark integer)")
    _drop_tables()
    unmark = f"DROP TABLE {schema.RESTORING}"
    try:
        yield
    except BaseException:
        _drop_tables()
        connection.cursor().execute(unmark)
        raise
    connection.cursor().execute(unmark)


def _require_empty() -> None:
    schema.require_usable()
    for label, model in tables_after(schema.applied_migrations()).items():
        if label not in FILLED_BY_MIGRATING and model._base_manager.exists():
            raise Refusal(
                f"The database is not empty: it has rows of {label}. "
                "Point QUEUEADMIN_HOME at a new folder, or DATABASE_URL at a new database."
            )


def _drop_tables() -> None:
    names = [model._meta.db_table for model in tables_after(schema.applied_migrations()).values()]
    present = {*names, "django_migrations"} & set(connection.introspection.table_names())
    with connection.schema_editor() as editor:
        for name in present:
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(name)})


@transaction.atomic
def _hold_rollouts() -> list[Rollout]:
    """Their rows say what to write next to a cluster as it was then."""
    held = []
    for pk, cluster_id in Rollout.objects.filter(finished=None).order_by("pk").values_list("pk", "cluster"):
        rollout = lock_cluster(cluster_id).rollouts.get(pk=pk)
        finish(rollout, Phase.HELD, INTERRUPTED, hold_cluster=True)
        rollout.save()
        held.append(rollout)
    return held
