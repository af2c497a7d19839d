from django.apps import AppConfig
from django.db.models.signals import post_migrate

from queueadmin.audit.append_only import install_triggers


class AuditConfig(AppConfig):
    name = "queueadmin.audit"

    def ready(self) -> None:
        post_migrate.connect(install_triggers, sender=self)
