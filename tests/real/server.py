"""The real `queueadmin serve`, with a home and a database of its own."""

import os
import re
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import httpx2
import psycopg

from tests.real import postgres
from tests.real.yarn import wait_until

PASSWORD = "a password for tests"
COMMAND = [sys.executable, "-m", "queueadmin"]


class Server:
    def __init__(self, home, *options, **settings):
        self.home, self.options, self.log = home, options, home / "serve.log"
        self.passwords, self.sessions = {}, {}
        inherited = {
            name: value for name, value in os.environ.items() if not re.match("QUEUEADMIN_|DJANGO_|DATABASE_URL", name)
        }
        self.environment = {**inherited, "QUEUEADMIN_HOME": str(home), "QUEUEADMIN_POLL_SECONDS": "2"}
        self.environment |= {f"QUEUEADMIN_{name}": str(value) for name, value in settings.items()}
        if postgres.CHOSEN and "DATABASE_URL" not in settings:
            self.environment["QUEUEADMIN_DATABASE_URL"] = postgres.database_for(home)

    def run(self, *arguments, **options):
        """Another command, with the same settings."""
        return subprocess.run([*COMMAND, *arguments], env=self.environment, capture_output=True, text=True, **options)

    def query(self, statement):
        """Straight to its database, whichever kind that is."""
        url = self.environment.get("QUEUEADMIN_DATABASE_URL")
        database = psycopg.connect(url) if url else sqlite3.connect(self.home / "queueadmin.sqlite3", timeout=60)
        with closing(database), database:
            cursor = database.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def api(self, name):
        [token] = self.run("token", name, check=True).stdout.splitlines()
        headers = {"Authorization": f"Bearer {token}"}
        return httpx2.Client(base_url=f"{self.url}/api/v1/", headers=headers, trust_env=False, timeout=60)

    def add_user(self, name, *options):
        command = [*COMMAND, "user", name, *options]
        subprocess.run(command, input=PASSWORD, text=True, env=self.environment, check=True)
        self.passwords[name] = PASSWORD

    def stored(self, cluster):
        """A simulated cluster's file. Writing to it plays an outside edit."""
        (file,) = (self.home / "simulated" / cluster).glob("[!.]*ml")
        return file

    def __enter__(self):
        with self.log.open("w") as log:
            # A test that needs the demo's past asks for it. The last value of an option counts.
            command = [*COMMAND, "serve", "--port", "0", "--demo-days", "0", *self.options]
            self.process = subprocess.Popen(command, env=self.environment, stdout=log, stderr=log)
        try:
            self.url = wait_until(self._address, "the server's address", 300)[0]
            wait_until(lambda: httpx2.get(f"{self.url}/healthz", trust_env=False).is_success, "the server")
        except BaseException:
            self.__exit__()
            raise
        self.passwords |= dict(re.findall(r"^  (\w+) +(\w+)$", self.log.read_text(), re.MULTILINE))
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGTERM)
        self.process.wait(60)

    def _address(self):
        assert self.process.poll() is None, self.log.read_text()
        return re.search(r"http://127\.0\.0\.1:\d+", self.log.read_text())
