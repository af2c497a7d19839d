from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

COLUMNS = [("audit_eventqueue", "path"), ("clusters_touch", "queue")]


def index_any_length(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """PostgreSQL's usual index refuses a value of over 2,704 bytes, and a queue's path has no such limit."""
    if editor.connection.vendor != "postgresql":
        return
    for table, column in COLUMNS:
        with editor.connection.cursor() as cursor:
            constraints = editor.connection.introspection.get_constraints(cursor, table)
        for name, found in constraints.items():
            if found["index"] and found["columns"] == [column]:
                editor.execute(f"DROP INDEX {name}")
        editor.execute(f"CREATE INDEX {table}_{column}_any_length ON {table} USING spgist ({column})")


class Migration(migrations.Migration):
    dependencies = [("server", "0001_initial"), ("audit", "0001_initial"), ("clusters", "0001_initial")]
    operations = [migrations.RunPython(index_any_length, migrations.RunPython.noop)]
