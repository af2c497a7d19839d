"""The server, its database and its worker."""

import re
from ipaddress import ip_network
from pathlib import Path
from pkgutil import resolve_name

import django_stubs_ext
import environ
from django.core.exceptions import ImproperlyConfigured
from django.utils.functional import lazy

from queueadmin.core.document import MAX_BYTES
from queueadmin.home_folder import generated_key, home
from queueadmin.settings import storage

django_stubs_ext.monkeypatch()
env = environ.FileAwareEnv()


def verbatim(name: str) -> str:
    """Not by `env.str`, which takes a secret that starts with $ for a variable's name. Files end in a line break."""
    return str(env.ENVIRON.get(f"QUEUEADMIN_{name}", "")).strip()


def whole_number(name: str, default: int, least: int, most: int) -> int:
    if not (typed := verbatim(name)):
        return default
    if not typed.isdecimal() or not least <= int(typed) <= most:
        raise ImproperlyConfigured(f"QUEUEADMIN_{name} must be a whole number from {least} to {most}.")
    return int(typed)


def names(name: str) -> list[str]:
    return [each.strip() for each in verbatim(name).split(",") if each.strip()]


def _switch(name: str) -> bool:
    """Not by `env.bool`, which takes every word that it does not know for false."""
    typed = verbatim(name).lower()
    if typed.isdecimal():
        return bool(int(typed))
    if typed not in (*env.BOOLEAN_TRUE_STRINGS, "", "false", "off", "no", "n"):
        raise ImproperlyConfigured(f"QUEUEADMIN_{name} must be true or false.")
    return typed in env.BOOLEAN_TRUE_STRINGS


def _one_of(name: str, *choices: str) -> str:
    """The first choice is the default."""
    value: str = env.str(name, "").strip().lower() or choices[0]
    if value not in choices:
        raise ImproperlyConfigured(f"{name} must be one of: {', '.join(choices)}.")
    return value


HOME = home()
PACKAGE = Path(__file__).parents[1]
# A wheel carries templates/ and static/ inside the package; a checkout has them beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent

CLUSTER_FILES = [Path(name) for name in [verbatim("CLUSTERS")] if name]
OPTIONAL_CLUSTER_FILES = [*([] if CLUSTER_FILES else [HOME / "clusters.toml"]), HOME / "demo" / "clusters.toml"]
NOTIFICATIONS_FILE = Path(verbatim("NOTIFICATIONS") or HOME / "notifications.toml")
NOTIFICATIONS_FILE_NAMED = bool(verbatim("NOTIFICATIONS"))
POLL_SECONDS = whole_number("POLL_SECONDS", 15, 0, 10**9)
APPLICATION_DAYS = whole_number("APPLICATION_DAYS", 35, 1, 3650)
USAGE_DAYS = whole_number("USAGE_DAYS", 400, 1, 3650)
WORKER_THREADS = whole_number("WORKER_THREADS", 8, 1, 10_000)
REPLAY_SECONDS = whole_number("REPLAY_SECONDS", 600, 10, 86_400)
REPLAY_MEMORY_MB = whole_number("REPLAY_MEMORY_MB", 2048, 256, 10**6)

_database_url = env.str("QUEUEADMIN_DATABASE_URL", "") or env.str("DATABASE_URL", "")
DATABASES = {"default": storage.database(_database_url.strip(), HOME)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
HUEY = storage.job_queue(DATABASES["default"], env.str("QUEUEADMIN_REDIS_URL", "").strip(), HOME)

SECRET_KEY = verbatim("SECRET_KEY") or (
    lazy(lambda: resolve_name("queueadmin.server.models:shared_key")(), str)()
    if DATABASES["default"]["ENGINE"] == storage.POSTGRESQL
    else generated_key(HOME / "secret-key")
)

DEBUG = _switch("DEBUG")
ALLOWED_HOSTS = names("HOSTS") or ["127.0.0.1", "localhost", "[::1]"]
try:
    TRUSTED_PROXIES = [ip_network(each) for each in verbatim("TRUSTED_PROXIES").replace(",", " ").split()]
except ValueError as error:
    raise ImproperlyConfigured(f"QUEUEADMIN_TRUSTED_PROXIES: {error}. Write 127.0.0.1 or 10.1.0.0/16.") from None

PUBLIC_URL = env.str("QUEUEADMIN_URL", "").strip().rstrip("/")
SUB_PATH = ""
if PUBLIC_URL:
    _url = re.fullmatch(r"(?a)(https?://([\w.-]+|\[[\w:.]+\])(?::\d+)?)((?:/[\w.~-]+)*)", PUBLIC_URL)
    if not _url:
        raise ImproperlyConfigured("QUEUEADMIN_URL must look like https://example.com or https://example.com/queues.")
    _origin, _host, SUB_PATH = _url.groups()
    ALLOWED_HOSTS.append(_host)
    CSRF_TRUSTED_ORIGINS = [_origin.lower()]
FORCE_SCRIPT_NAME = SUB_PATH or None
SESSION_COOKIE_PATH = CSRF_COOKIE_PATH = SUB_PATH or "/"

PROBES = ("/healthz", "/readyz", "/metrics")
METRICS_TOKEN = verbatim("METRICS_TOKEN")

if _switch("HTTPS"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [f"^{re.escape((SUB_PATH + probe)[1:])}$" for probe in PROBES]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django_filters",
    "django_htmx",
    "drf_spectacular",
    "rest_framework",
    "template_partials",
    "queueadmin.audit",
    "queueadmin.accounts",
    "queueadmin.clusters",
    "queueadmin.workloads",
    "queueadmin.changes",
    "queueadmin.showback",
    "queueadmin.rollouts",
    "queueadmin.outcomes",
    "queueadmin.requests",
    "queueadmin.identity",
    "queueadmin.notifications",
    "queueadmin.server",
    "queueadmin.web",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "drf_spectacular_sidecar",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "queueadmin.web.middleware.content_security_policy",
    "queueadmin.web.middleware.limit_requests",
    "queueadmin.web.middleware.answer_probes",
    "queueadmin.audit.request_source.remember_source",
    "queueadmin.server.logs.log_requests",
    "queueadmin.audit.middleware.note_refusals",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "queueadmin.web.middleware.SignInRequired",
    "queueadmin.web.middleware.ShowRefusals",
    "queueadmin.web.time_zone.ClusterZone",
    "allauth.account.middleware.AccountMiddleware",
    "queueadmin.identity.middleware.outside_accounts",
]

ROOT_URLCONF = "queueadmin.urls"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "template_partials.templatetags.partials",
                "queueadmin.web.templatetags.display",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "clusters"
SESSION_COOKIE_NAME = "queueadmin_session"
CSRF_COOKIE_NAME = "queueadmin_csrf"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"

USE_I18N = False
TIME_ZONE = "UTC"

STATIC_URL = f"{SUB_PATH}/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True

# Form encoding can triple a config's size.
DATA_UPLOAD_MAX_MEMORY_SIZE = 3 * MAX_BYTES + 1024 * 1024
DATA_UPLOAD_MAX_NUMBER_FIELDS = 50_000

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "queueadmin.api.authentication.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["queueadmin.api.parsing.JSONParser"],
    "DEFAULT_PAGINATION_CLASS": "queueadmin.api.pagination.Pagination",
    "DEFAULT_SCHEMA_CLASS": "queueadmin.api.schema.AutoSchema",
    "EXCEPTION_HANDLER": "queueadmin.api.errors.handle",
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "queueadmin",
    "DESCRIPTION": "Memory is in bytes, and `vcore` in thousandths of a core.",
    "VERSION": "1",
    "SERVE_PERMISSIONS": ["rest_framework.permissions.IsAuthenticated"],
    "SERVE_INCLUDE_SCHEMA": False,
    "ENUM_NAME_OVERRIDES": {
        "ChangeState": "queueadmin.changes.models.Change.State",
        "DriftOutStateEnum": "queueadmin.clusters.models.Drift.State",
        "RequestKind": "queueadmin.requests.models.Kind",
        "ReplayState": ["none", "waiting", "running", "done", "failed"],
        "RolesEnum": "queueadmin.clusters.models.Role.values",
        "RolloutState": "queueadmin.rollouts.models.Rollout.State",
        "ScheduleState": "queueadmin.changes.models.Schedule.State",
        "StepState": "queueadmin.rollouts.models.Step.State",
    },
}

LOG_FORMATS = {"plain": "queueadmin.server.logs.Plain", "json": "queueadmin.server.logs.Json"}
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"chosen": {"()": LOG_FORMATS[_one_of("QUEUEADMIN_LOG_FORMAT", *LOG_FORMATS)]}},
    "handlers": {"stderr": {"class": "queueadmin.server.repeated_logs.RateLimitedHandler", "formatter": "chosen"}},
    # Below this level libraries log addresses, some of which are secrets.
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "queueadmin": {"level": _one_of("QUEUEADMIN_LOG_LEVEL", "warning", "info", "error").upper()},
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
        **{name: {"level": "WARNING", "propagate": True} for name in ("gunicorn.error", "gunicorn.access")},
    },
}
