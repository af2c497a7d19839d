"""Triggers by which the database itself refuses to change or delete history."""

from typing import Any

from django.apps import apps
from django.db import connections

MESSAGE = "history is append-only"


def protected_tables() -> list[str]:
    return [model._meta.db_table for model in apps.get_models() if getattr(model, "append_only", False)]


def install_triggers(using: str, **_: Any) -> None:
    """Run after every migrate, since SQLite drops a table's triggers when a migration rebuilds it."""
    connection = connections[using]
    with connection.cursor() as cursor:
        for table in set(protected_tables()) & set(connection.introspection.table_names()):
            for verb in ("UPDATE", "DELETE"):
                cursor.execute(
                    f"CREATE TRIGGER IF NOT EXISTS {table}_no_{verb.lower()} BEFORE {verb} ON {table} "
                    f"BEGIN SELECT RAISE(ABORT, '{MESSAGE}'); END"
                )
