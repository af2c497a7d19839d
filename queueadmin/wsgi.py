import os
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from django.conf import settings
from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "queueadmin.settings")
_django = get_wsgi_application()


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    """Some proxies take the sub-path off, and some pass it on."""
    if f"{environ['PATH_INFO']}/".startswith(f"{settings.SUB_PATH}/"):
        environ["PATH_INFO"] = environ["PATH_INFO"].removeprefix(settings.SUB_PATH)
    return _django(environ, start_response)
