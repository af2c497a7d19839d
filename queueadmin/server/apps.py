from django.apps import AppConfig
from django.db.backends.signals import connection_created

from queueadmin.server.postgres import prepare_connection


class ServerConfig(AppConfig):
    name = "queueadmin.server"

    def ready(self) -> None:
        connection_created.connect(prepare_connection)
