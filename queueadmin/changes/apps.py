from importlib import import_module

from django.apps import AppConfig


class ChangesConfig(AppConfig):
    name = "queueadmin.changes"

    def ready(self) -> None:
        import_module("queueadmin.changes.review.reset_on_connect")
        import_module("queueadmin.changes.owners.moved_queues")
        import_module("queueadmin.changes.house_rules.models")
        import_module("queueadmin.changes.standing.models")
