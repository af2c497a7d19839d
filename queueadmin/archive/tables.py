"""The tables as they are after certain migrations, whichever release that was."""

from collections.abc import Collection

from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

NOT_KEPT = {"sessions.session", "server.secretkey", "server.heartbeat"}
"""They belong to the running servers, and would let a reader of the backup sign in."""


def tables_after(migrations: Collection[tuple[str, str]]) -> dict[str, type[Model]]:
    loader = MigrationLoader(None)
    state = loader.graph.make_state([key for key in sorted(migrations) if key in loader.graph.nodes])
    models = state.apps.get_models(include_auto_created=True)
    return {model._meta.label_lower: model for model in models if model._meta.managed and not model._meta.proxy}
