"""Where requests come from, and where notifications go."""

from ipaddress import ip_network
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured

from queueadmin.settings.base import HOME, verbatim

try:
    TRUSTED_PROXIES = [ip_network(each) for each in verbatim("TRUSTED_PROXIES").replace(",", " ").split()]
except ValueError as error:
    raise ImproperlyConfigured(f"QUEUEADMIN_TRUSTED_PROXIES: {error}. Write 127.0.0.1 or 10.1.0.0/16.") from None

NOTIFICATIONS_FILE = Path(verbatim("NOTIFICATIONS") or HOME / "notifications.toml")
NOTIFICATIONS_FILE_NAMED = bool(verbatim("NOTIFICATIONS"))
