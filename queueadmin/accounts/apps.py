from importlib import import_module

from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "queueadmin.accounts"

    def ready(self) -> None:
        import_module("queueadmin.accounts.signals")
