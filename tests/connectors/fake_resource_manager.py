"""Just enough of a ResourceManager's REST API for the races and failures that a real one cannot be made to show."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from lxml import etree

API = "/ws/v1/cluster"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        if "limit=0" in address.query:
            self.answer(400)
        elif address.path == f"{API}/apps":
            self.answer(self.server.list_applications(address.query))
        else:
            self.answer(self.server.get(address.path.removeprefix(API)))

    def date_time_string(self, timestamp=None):
        return super().date_time_string(self.server.now())

    def do_PUT(self):
        body, path = self.rfile.read(int(self.headers["Content-Length"])), urlsplit(self.path).path
        self.answer(self.server.move(path.split("/")[-2], body) if path.endswith("/queue") else self.server.put(body))

    def answer(self, body):
        """None hangs up, a number is a status, and a pair is a status with the message of an exception."""
        status = body if isinstance(body, int) else 200
        if isinstance(body, tuple):
            status, body = body[0], {"RemoteException": {"message": body[1]}}
        if body is not None:
            self.send_response(status)
            self.end_headers()
            self.wfile.write(b"<html>" if isinstance(body, int) else json.dumps(body).encode())

    def log_message(self, *_):
        pass


class FakeResourceManager(ThreadingHTTPServer):
    def __init__(self, role="ACTIVE"):
        super().__init__(("127.0.0.1", 0), Handler)
        self.name = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.name}"
        self.role, self.started, self.election = role, 1, "CONNECTED"
        self.values, self.version, self.site = {}, 1, {}
        self.release, self.started_on, self.moves, self.answers = "3.4.2", 2, {}, {}
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def get(self, path):
        info = {"haState": self.role, "resourceManagerVersion": self.release, "startedOn": self.started_on}
        info["haZooKeeperConnectionState"] = self.election
        redirects = self.role == "STANDBY" and self.release < "3.3"
        usual = {
            "/jmx": 307 if redirects else {"beans": [{"StartTime": self.started}]},
            "/conf": {"properties": [{"key": key, "value": value} for key, value in self.site.items()]},
            "/info": {"clusterInfo": info},
            "/scheduler-conf": {"property": [{"name": name, "value": value} for name, value in self.values.items()]},
            "/scheduler-conf/version": {"versionID": str(self.version)},
        }
        return (usual | self.answers).get(path, 404)

    def now(self):
        return time.time()

    def list_applications(self, query):
        return self.get("/apps")

    def move(self, application, body):
        if application == "application_0_0000":
            return 404, f"app with id: {application} not found"
        self.moves[application] = json.loads(body)["queue"]
        return 200

    def put(self, body):
        changes = {entry.findtext("key"): entry.findtext("value") for entry in etree.XML(body).iter("entry")}
        self.values = {key: value for key, value in (self.values | changes).items() if value is not None}
        self.version += 1
        return 200
