"""Ways to sign in."""

from dataclasses import fields
from typing import TypeVar

from django.core.exceptions import ImproperlyConfigured

from queueadmin.identity.options import Ldap, Oidc, Proxy
from queueadmin.settings import base
from queueadmin.settings.base import verbatim
from queueadmin.settings.notifications import TRUSTED_PROXIES

_P = TypeVar("_P", Ldap, Oidc, Proxy)


def _provider(prefix: str, shape: type[_P]) -> _P | None:
    """Each field is a variable. The first one turns the provider on."""
    given = {each.name: value for each in fields(shape) if (value := verbatim(f"{prefix}_{each.name.upper()}"))}
    return shape(**given) if fields(shape)[0].name in given else None


def _names(name: str) -> list[str]:
    return [each.strip() for each in verbatim(name).split(",") if each.strip()]


def _hours(name: str, default: int) -> int:
    typed = verbatim(name) or str(default)
    if not typed.isdecimal() or not 1 <= int(typed) <= 17520:
        raise ImproperlyConfigured(f"QUEUEADMIN_{name} must be a whole number from 1 to 17520.")
    return int(typed)


OIDC = _provider("OIDC", Oidc)
LDAP = _provider("LDAP", Ldap)
PROXY = _provider("PROXY", Proxy)
if PROXY and not TRUSTED_PROXIES:
    raise ImproperlyConfigured("QUEUEADMIN_PROXY_USER_HEADER needs the proxy's address in QUEUEADMIN_TRUSTED_PROXIES.")

ADMIN_GROUPS = _names("ADMIN_GROUPS")
AUDITOR_GROUPS = _names("AUDITOR_GROUPS")
GROUPS_SESSION_HOURS = _hours("GROUPS_SESSION_HOURS", 12)
GROUPS_API_HOURS = _hours("GROUPS_API_HOURS", 7 * 24)
PROVIDER_SECONDS = 5

base.INSTALLED_APPS += [
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "drf_spectacular_sidecar",
]
base.MIDDLEWARE += ["allauth.account.middleware.AccountMiddleware", "queueadmin.identity.middleware.outside_accounts"]
SOCIALACCOUNT_ADAPTER = "queueadmin.identity.oidc.Adapter"
