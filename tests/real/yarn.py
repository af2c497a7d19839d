"""A real ResourceManager and one NodeManager, from Maven packages, on loopback.

Run as a script, this file is the cluster's restart command: `python yarn.py FOLDER`.
"""

import contextlib
import fcntl
import hashlib
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from html import escape
from http.cookiejar import CookieJar, DefaultCookiePolicy
from pathlib import Path
from typing import NamedTuple

import httpx2

SOURCES = Path(__file__).with_name("yarn_cluster")
PACKAGE = "org.apache.hadoop.yarn"
JAVA_OPTIONS = [
    "-XX:TieredStopAtLevel=1",
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-BytecodeVerificationRemote",  # Each start takes a quarter less CPU time.
    "-XX:+UseSerialGC",
    "-Djava.net.preferIPv4Stack=true",
    # Java 8 has no modules to open.
    "-XX:+IgnoreUnrecognizedVMOptions",
    "--add-opens=java.base/java.lang=ALL-UNNAMED",
]
ON_JAVA_8 = ("2.", "3.0.", "3.1.", "3.2.")
LOGGING = """log4j.rootLogger=WARN,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.target=System.err
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=%d %p %c{2}: %m%n
"""
# Starts a command that ends when the process whose id is $1 does, however that one ends.
TIED = 'owner=$1; shift; (while kill -0 "$owner" && kill -0 $$; do sleep 1; done; kill -9 -$$) 2>/dev/null & exec "$@"'
ADMIN = "yarn"


def xml(properties):
    """A Hadoop config file."""
    lines = (
        f"  <property><name>{escape(name, False)}</name><value>{escape(str(value), False)}</value></property>\n"
        for name, value in properties.items()
    )
    return f'<?xml version="1.0"?>\n<configuration>\n{"".join(lines)}</configuration>\n'.encode()


def scheduler_xml(settings):
    """A capacity-scheduler.xml, from keys without their prefix."""
    return xml({f"yarn.scheduler.capacity.{key}": value for key, value in settings.items()})


def wait_until(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with contextlib.suppress(httpx2.HTTPError):
            if result := condition():
                return result
        time.sleep(0.25)
    raise TimeoutError(f"Waited {seconds} s for {what}.")


def free_addresses(count):
    # Imported here, as the restart command runs this file with no package around it.
    from tests.real.machine import free_port

    ports = set()
    while len(ports) < count:
        ports.add(free_port())
    return iter([f"127.0.0.1:{port}" for port in ports])


def java_program(name, version, cache):
    """`java` or `javac`, of a release that this Hadoop runs on."""
    if not version.startswith(ON_JAVA_8):
        return shutil.which(name)
    if not (program := cache / "java8" / "bin" / name).exists():
        raise FileNotFoundError(f"Hadoop {version} needs Java 8. Run .ci/install-java8.")
    return str(program)


def build(version, cache):
    """The folder that holds this version's jars and the compiled application master."""
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(SOURCES.iterdir()))).hexdigest()[:12]
    home = cache / f"yarn-cluster-{version}-{digest}"
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / f"yarn-cluster-{version}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not home.exists():
            part = home.with_name(f"{home.name}.part")
            shutil.rmtree(part, ignore_errors=True)
            shutil.copytree(SOURCES, part)
            fetch = ["dependency:copy-dependencies", "-DincludeScope=runtime", "-DoutputDirectory=lib"]
            subprocess.run(["mvn", "-q", "-B", *fetch, f"-Dhadoop.version={version}"], cwd=part, check=True)
            javac = java_program("javac", version, cache)
            subprocess.run([javac, "-proc:none", "-cp", "lib/*", "IdleMaster.java"], cwd=part, check=True)
            part.rename(home)
    return home


class Job(NamedTuple):
    """What a master asks for. It holds each container for `seconds`, or for ever, and then finishes."""

    containers: int = 0
    seconds: float = 0
    size: tuple[str, ...] = ()
    """Such as memory-mb=2048. The default is 1 GB and one core."""

    def arguments(self):
        return [str(self.containers), str(self.seconds), *self.size]


class Daemon:
    """A process that any other process can stop and start, given the folder that holds its command and its id."""

    def __init__(self, folder, name):
        self.command_file, self.pid_file, self.log = (folder / f"{name}.{kind}" for kind in ("json", "pid", "log"))

    def define(self, command):
        self.command_file.write_text(json.dumps(["sh", "-c", TIED, "sh", str(os.getpid()), *command]))

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                json.loads(self.command_file.read_text()),
                cwd=self.log.parent,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.pid_file.write_text(str(self.process.pid))

    def alive(self):
        if not self.pid_file.exists():
            return False
        # The folder in its command line tells it from a zombie, and from a later process with the same id.
        listing = subprocess.run(["ps", "-ww", "-o", "args=", "-p", self.pid_file.read_text()], capture_output=True)
        return os.fsencode(self.log.parent) in listing.stdout

    def stop(self):
        if self.alive():
            os.killpg(int(self.pid_file.read_text()), signal.SIGKILL)
            wait_until(lambda: not self.alive(), f"{self.pid_file.stem} to end")
        self.pid_file.unlink(missing_ok=True)
        if process := getattr(self, "process", None):
            process.wait()

    def require_alive(self):
        if not self.alive():
            lines = self.log.read_text(errors="replace").splitlines()
            causes = [line for line in lines if "Exception" in line and not line.startswith("\t")]
            raise RuntimeError(f"The {self.pid_file.stem} exited: {(causes or lines or ['no output'])[-1]}")


def _client(url):
    # A sign-in cookie would outrank the user that a later request names.
    no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=[]))
    base = f"{url}/ws/v1/cluster/"
    return httpx2.Client(base_url=base, params={"user.name": ADMIN}, cookies=no_cookies, trust_env=False, timeout=30)


def _role(client):
    return client.get("info").raise_for_status().json()["clusterInfo"]["haState"]


def _start_manager(manager, client):
    def ready():
        manager.require_alive()
        return _role(client) in ("ACTIVE", "STANDBY")

    manager.log.write_bytes(b"")
    manager.start()
    wait_until(ready, "the ResourceManager")


class ResourceManager:
    """`site` adds to yarn-site.xml or overrides it. The node has 8 GB and 8 cores, and carries `label`, if given."""

    java_options = ()

    def __init__(self, folder, config, version="3.4.2", site=None, label="", node=True, metrics_period=0.1):
        from tests.real.machine import CACHE, require_programs

        require_programs("java", "mvn")

        self.has_node, self.metrics_period = node, metrics_period
        self.folder, self.version, self.label = Path(folder).resolve(), version, label
        self.file = self.folder / "conf" / "capacity-scheduler.xml"
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.file.write_bytes(config)
        self._home, self._java_program = build(version, CACHE), java_program("java", version, CACHE)
        self.settings = settings = self._site(free_addresses(10)) | (site or {})
        self.url = f"http://{settings['yarn.resourcemanager.webapp.address']}"
        (self.folder / "url").write_text(self.url)
        self.file.with_name("yarn-site.xml").write_bytes(xml(settings))
        self.file.with_name("core-site.xml").write_bytes(xml({"hadoop.tmp.dir": self.folder / "tmp"}))
        self.file.with_name("log4j.properties").write_text(LOGGING)
        # Hadoop's own period, ten seconds, would hold up each test that waits for a refresh to be counted.
        self.file.with_name("hadoop-metrics2.properties").write_text(f"*.periodMillis={metrics_period * 1000:.0f}\n")
        self._manager, self._node = Daemon(self.folder, "ResourceManager"), Daemon(self.folder, "NodeManager")
        self._manager.define(self._java(f"{PACKAGE}.server.resourcemanager.ResourceManager"))
        self._node.define(self._java(f"{PACKAGE}.server.nodemanager.NodeManager"))
        self._containers = []
        self._client = _client(self.url)

    def _site(self, addresses):
        manager = {
            "hostname": "127.0.0.1",
            "bind-host": "127.0.0.1",
            "address": next(addresses),
            "connect.retry-interval.ms": 1000,
            "recovery.enabled": "true",
            "store.class": f"{PACKAGE}.server.resourcemanager.recovery.FileSystemRMStateStore",
            "fs.state-store.uri": (self.folder / "state").as_uri(),
            "work-preserving-recovery.scheduling-wait-ms": 1000,
        }
        for name in ("webapp", "webapp.https", "scheduler", "resource-tracker", "admin"):
            manager[f"{name}.address"] = next(addresses)
        node = {
            "hostname": "127.0.0.1",
            "bind-host": "127.0.0.1",
            "address": next(addresses),
            "local-dirs": self.folder / "local",
            "log-dirs": self.folder / "logs",
            "resource.memory-mb": 8192,
            "resource.cpu-vcores": 8,
            "vmem-check-enabled": "false",
            "pmem-check-enabled": "false",
            "disk-health-checker.enable": "false",
        }
        for name in ("localizer", "webapp", "collector-service"):
            node[f"{name}.address"] = next(addresses)
        return {
            **{f"yarn.resourcemanager.{key}": value for key, value in manager.items()},
            **{f"yarn.nodemanager.{key}": value for key, value in node.items()},
            "yarn.acl.enable": "true",
            "yarn.admin.acl": ADMIN,
            "yarn.node-labels.enabled": "true",
            "yarn.node-labels.fs-store.root-dir": (self.folder / "labels").as_uri(),
            "yarn.node-attribute.fs-store.root-dir": (self.folder / "attributes").as_uri(),
            # An application that only sleeps never reports in, and would be failed after ten minutes.
            "yarn.am.liveness-monitor.expiry-interval-ms": 7 * 3600 * 1000,
            # So would a container in which nothing is started.
            "yarn.resourcemanager.rm.container-allocation.expiry-interval-ms": 7 * 3600 * 1000,
        }

    def _java(self, main, heap="512m"):
        path = f"{self.file.parent}:{self._home}:{self._home}/lib/*"
        return [
            self._java_program,
            f"-Xmx{heap}",
            f"-Djava.io.tmpdir={self.folder}",
            *JAVA_OPTIONS,
            *self.java_options,
            "-cp",
            path,
            main,
        ]

    def _rmadmin(self, *arguments):
        # By default a client keeps trying a ResourceManager that is down for about 20 minutes.
        no_pauses = ["-Dyarn.resourcemanager.connect.max-wait.ms=2000", "-Dipc.client.connect.max.retries=0"]
        no_pauses += ["-Dyarn.client.failover-max-attempts=4", "-Dyarn.client.failover-sleep-max-ms=500"]
        return [*self._java(f"{PACKAGE}.client.cli.RMAdminCLI"), *no_pauses, *arguments]

    def __enter__(self):
        try:
            if self.has_node:
                self._node.start()
            self.start()
            if self.label:
                self._post("add-node-labels", {"nodeLabelInfo": [{"name": self.label}]})
                node = self._get("nodes")["nodes"]["node"][0]["id"]
                self._post(f"nodes/{node}/replace-labels", None, labels=self.label)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for daemon in (self._manager, self._node, *self._containers):
            daemon.stop()
        self._client.close()

    def connector_table(self):
        return {
            "type": "yarn-file",
            "url": self.url,
            "file": str(self.file),
            "user": ADMIN,
            "metrics_period": self.metrics_period,
            "refresh_command": self._rmadmin("-refreshQueues"),
            "restart_command": [sys.executable, __file__, str(self.folder)],
        }

    def mutation_table(self):
        return {"type": "yarn-mutation", "url": self.url, "user": ADMIN}

    def refresh(self):
        """Raises RuntimeError with the scheduler's reason."""
        done = subprocess.run(self._rmadmin("-refreshQueues"), capture_output=True, text=True, timeout=120)
        if done.returncode:
            raise RuntimeError(done.stderr[done.stderr.rfind("refreshQueues:") :][:1000])

    def stop(self):
        """Stop the ResourceManager. The node and its containers run on."""
        self._manager.stop()

    def start(self):
        _start_manager(self._manager, self._client)
        if self.has_node:
            self.wait_for_node()

    def wait_for_node(self):
        wait_until(lambda: self._node.require_alive() or self.has_resources(), "the NodeManager")

    def has_resources(self):
        metrics = self._get("metrics")["clusterMetrics"]
        return metrics.get("totalClusterResourcesAcrossPartition", {}).get("memory") or metrics["totalMB"]

    def submit(self, user, queue, running=False, memory_mb=1024, name="idle", label="", job=None):
        """Return the id once the scheduler has taken or rejected the application.

        It holds a container if its queue has room, but is RUNNING only with `running`, which costs a JVM.
        So does a `job`, which is not waited for.
        The queue's default label never applies: Hadoop gives it to a request whose label is null, and the REST API
        turns a missing or null label into "", which asks for an unlabelled node.
        """
        app_id = self._post("apps/new-application", None, user).json()["application-id"]
        # The node runs the command through one more shell, so it goes by a file.
        script = self.folder / f"{app_id}.sh"
        master = [*self._java("IdleMaster", heap="64m"), *(job or Job()).arguments()]
        work = master if running or job else ["tail", "-f", str(script)]
        self._containers.append(container := Daemon(self.folder, app_id))
        record = f"printf %s $$ > {shlex.quote(str(container.pid_file))}"
        script.write_text(f"{record}\nset -- {os.getpid()} {shlex.join(work)}\n{TIED}\n")
        body = {
            "application-id": app_id,
            "application-name": name,
            "queue": queue,
            "max-app-attempts": 1,
            "am-container-spec": {"commands": {"command": f"exec sh {script}"}},
            "resource": {"memory": memory_mb, "vCores": 1},
        }
        if label:
            body |= {"app-node-label-expression": label, "am-container-node-label-expression": label}
        self._post("apps", body, user)
        settled = (*(() if running else ("ACCEPTED",)), "RUNNING", "FINISHED", "FAILED", "KILLED")
        wait_until(lambda: self.app(app_id)["state"] in settled, f"{app_id} to be {settled[0]}")
        return app_id

    def kill(self, app_id):
        wait_until(
            lambda: self._client.put(f"apps/{app_id}/state", json={"state": "KILLED"}).status_code == 200, app_id
        )

    def app(self, app_id):
        return self._get(f"apps/{app_id}")["app"]

    def queues(self):
        """The ResourceManager's own entry for each queue, by full path."""
        found = {}

        def walk(entry, path):
            found[path] = entry
            for child in (entry.get("queues") or {}).get("queue", []):
                walk(child, f"{path}.{child['queueName']}")

        walk(self._get("scheduler")["scheduler"]["schedulerInfo"], "root")
        return found

    def role(self):
        return _role(self._client)

    def started(self):
        """When the JVM started, in milliseconds."""
        answer = self._client.get(f"{self.url}/jmx", params={"qry": "java.lang:type=Runtime"})
        return answer.raise_for_status().json()["beans"][0]["StartTime"]

    def _get(self, path):
        text = self._client.get(path, headers={"Accept": "application/json"}).raise_for_status().text
        return json.loads(text.replace('":INF', '":Infinity').replace('":-INF', '":-Infinity'))

    def _post(self, path, body, user=ADMIN, **parameters):
        return self._client.post(path, json=body, params={"user.name": user, **parameters}).raise_for_status()


def mutable_store(folder):
    """Site settings that keep the queues in a store."""
    return {
        "yarn.scheduler.configuration.store.class": "fs",
        "yarn.scheduler.configuration.fs.path": (Path(folder).resolve() / "store").as_uri(),
    }


def restart(folder):
    manager = Daemon(folder, "ResourceManager")
    manager.stop()
    with _client((folder / "url").read_text()) as client:
        try:
            _start_manager(manager, client)
        except RuntimeError as error:
            sys.exit(str(error))


if __name__ == "__main__":
    restart(Path(sys.argv[1]))
