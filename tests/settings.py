import atexit
import os
import shutil
import tempfile

os.environ["QUEUEADMIN_HOME"] = tempfile.mkdtemp(prefix="queueadmin-tests-")
atexit.register(shutil.rmtree, os.environ["QUEUEADMIN_HOME"], ignore_errors=True)

from queueadmin.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
HUEY = {"huey_class": "huey.MemoryHuey", "name": "tests", "results": False, "immediate": False}
