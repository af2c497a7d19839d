"""Triggers by which the database itself refuses to change or delete history."""

from dataclasses import dataclass
from typing import Any

from django.apps import apps
from django.db import connections, transaction

MESSAGE = "history is append-only"


@dataclass(frozen=True)
class _Dialect:
    verbs: tuple[str, ...]
    create: str
    drop: str
    working: str
    """Lists the triggers that would fire, each as its `create` statement."""
    prepare: tuple[str, ...] = ()


_BODY = f"BEGIN RAISE integrity_constraint_violation USING MESSAGE = '{MESSAGE}'; END"
_DIALECTS = {
    "sqlite": _Dialect(
        verbs=("UPDATE", "DELETE"),
        create=f"CREATE TRIGGER {{name}} BEFORE {{verb}} ON {{table}} BEGIN SELECT RAISE(ABORT, '{MESSAGE}'); END",
        drop="DROP TRIGGER IF EXISTS {name}",
        working="SELECT sql FROM sqlite_master WHERE type = 'trigger'",
    ),
    "postgresql": _Dialect(
        verbs=("UPDATE", "DELETE", "TRUNCATE"),
        create="CREATE TRIGGER {name} BEFORE {verb} ON {table} FOR EACH {unit} EXECUTE FUNCTION queueadmin_refuse()",
        drop="DROP TRIGGER IF EXISTS {name} ON {table}",
        working=(
            "SELECT pg_get_triggerdef(pg_trigger.oid, true) FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid "
            f"WHERE tgenabled IN ('O', 'A') AND prosrc = $${_BODY}$$"
        ),
        prepare=(f"CREATE OR REPLACE FUNCTION queueadmin_refuse() RETURNS trigger LANGUAGE plpgsql AS $${_BODY}$$",),
    ),
}


def protected_tables() -> list[str]:
    return [model._meta.db_table for model in apps.get_models() if getattr(model, "append_only", False)]


def missing_triggers(using: str = "default") -> list[str]:
    """The names of those that are absent, disabled or altered."""
    dialect = _DIALECTS[connections[using].vendor]
    with connections[using].cursor() as cursor:
        cursor.execute(dialect.working)
        working = {statement for (statement,) in cursor.fetchall()}
    return [trigger["name"] for trigger in _triggers(using) if dialect.create.format(**trigger) not in working]


def install_triggers(using: str = "default", **_: Any) -> None:
    """Run after every migrate, since SQLite drops a table's triggers when a migration rebuilds it."""
    dialect, missing = _DIALECTS[connections[using].vendor], missing_triggers(using)
    # Making one locks its table, which a command beside a running server should not do for nothing.
    for trigger in (each for each in _triggers(using) if each["name"] in missing):
        with transaction.atomic(using), connections[using].cursor() as cursor:
            for statement in (*dialect.prepare, dialect.drop, dialect.create):
                cursor.execute(statement.format(**trigger))


def drop_triggers(using: str = "default") -> None:
    """For a migration that must rewrite history. They are back at the end of `migrate`."""
    with connections[using].cursor() as cursor:
        for trigger in _triggers(using):
            cursor.execute(_DIALECTS[connections[using].vendor].drop.format(**trigger))


def _triggers(using: str) -> list[dict[str, str]]:
    connection = connections[using]
    return [
        {
            "name": f"{table}_no_{verb.lower()}",
            "table": table,
            "verb": verb,
            "unit": "STATEMENT" if verb == "TRUNCATE" else "ROW",
        }
        for table in sorted(set(protected_tables()) & set(connection.introspection.table_names()))
        for verb in _DIALECTS[connection.vendor].verbs
    ]
