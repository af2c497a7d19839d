import gc
import os
from collections.abc import Iterable
from importlib import import_module
from wsgiref.types import StartResponse, WSGIEnvironment

from django.conf import settings
from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "queueadmin.settings")
_django = get_wsgi_application()

# A parsed config is very many objects that all stay. At the usual rate, collecting takes a third of an edit's time.
import_module(settings.ROOT_URLCONF)
gc.freeze()
gc.set_threshold(50_000, 3, 2)


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    """Some proxies take the sub-path off, and some pass it on."""
    if f"{environ['PATH_INFO']}/".startswith(f"{settings.SUB_PATH}/"):
        environ["PATH_INFO"] = environ["PATH_INFO"].removeprefix(settings.SUB_PATH)
    return _django(environ, start_response)
