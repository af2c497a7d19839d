"""What recording a YuniKorn cluster costs queueadmin, and with --real what it costs the scheduler.

python -m tests.benchmarks.yunikorn_workload --running 5000 --pods 4 --finished 50000
python -m tests.benchmarks.yunikorn_workload --real --running 300 --pods 1
"""

import json
import random
import re
import statistics
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qsl

import click
import httpx2

from queueadmin.connectors.base import Target
from queueadmin.connectors.yunikorn_kubernetes.connector import YuniKornKubernetes
from queueadmin.connectors.yunikorn_kubernetes.options import YuniKornOptions
from queueadmin.connectors.yunikorn_kubernetes.workload.report import read_workload
from queueadmin.core.parts.waiting import WaitingCauses
from queueadmin.core.snapshot import Environment, Node
from queueadmin.schedulers.yunikorn.scheduler import YuniKorn
from tests.connectors.fake_yunikorn import GIB, FakeYuniKorn
from tests.real import yunikorn_pods
from tests.real.yarn import wait_until
from tests.real.yunikorn import YuniKornCluster

POLL_SECONDS, ROUNDS, QUEUES, USERS = 30, 5, 100, 300
YUNIKORN = YuniKorn("1.8.0")
CONFIG = f"""partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        limits: [{{users: ["*"], maxresources: {{memory: 400Gi}}}}]
        queues: [{", ".join(f"{{name: q{n}, resources: {{max: {{memory: 400Gi}}}}}}" for n in range(QUEUES))}]
""".encode()


class Served(BaseHTTPRequestHandler):
    """The stand-in over HTTP. It counts its own CPU time, so that this can be left out."""

    def do_GET(self):
        began = time.thread_time()
        path, _, query = self.path.partition("?")
        status, answer = self.server.fake.answer(path, dict(parse_qsl(query)))
        body = json.dumps(answer, separators=(",", ":")).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.server.sent += len(body)
        self.server.seconds += time.thread_time() - began
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def simulated(running, pods, finished):
    """A tenth of the applications have a pod that waits. The first poll finds a full ring of events."""
    choose, fake, apps = random.Random(1), FakeYuniKorn(), []

    def submit():
        name, user, queue = f"spark-{choose.randbytes(16).hex()}", choose.randrange(USERS), choose.randrange(QUEUES)
        keys = [fake.ask(name, f"user-{user}", f"root.q{queue}", choose.choice((1, 2, 4))) for _ in range(pods)]
        for key in keys[choose.random() < 0.1 :]:
            fake.place(key)
        apps.append(keys)

    def poll():
        for key, pod in fake.pods.items():
            if not pod["placed"]:
                pod["entry"].pop("allocationLog", None)
                fake.log(key, "Preemption does not help", "Not enough queue quota")
        server.seconds, server.sent, began = 0, 0, time.process_time()
        with fake.clock():
            report = read_workload(f"http://127.0.0.1:{server.server_port}", fake.cursor, 120)
        fake.cursor, read = report.cursor, time.process_time()
        part.waits(document, environment, [(each, each.samples[0]) for each in report.applications if each.samples])
        return read - began - server.seconds, time.process_time() - read, server.sent

    part, document = WaitingCauses.require(YUNIKORN), YUNIKORN.read(CONFIG)
    environment = Environment(tuple(Node(str(n), {"memory": 64 * GIB, "vcore": 32000}) for n in range(running // 5)))
    for _ in range(running):
        submit()
    with HTTPServer(("127.0.0.1", 0), Served) as server:
        server.fake = fake
        threading.Thread(target=server.serve_forever, daemon=True).start()
        first, later = poll(), []
        fake.asked.clear()
        for _ in range(ROUNDS):
            for _ in range(round(finished * POLL_SECONDS / 86400)):
                for key in apps.pop(choose.randrange(len(apps))):
                    fake.end(key)
                submit()
            fake.wait(POLL_SECONDS)
            later.append(poll())
        server.shutdown()
    reading, causes, sent = (statistics.median(each) for each in zip(*later, strict=True))
    print(f"First poll: {first[0]:.2f} s of CPU, {first[2] / 1e6:.0f} MB read")
    print(f"Later polls: {reading:.2f} s of CPU, {sent / 1e6:.1f} MB read, {causes:.2f} s for the causes")
    print(f"Cursor: {len(fake.cursor) / 1000:.0f} KB. Requests in {ROUNDS} polls: {dict(fake.asked)}")


def scheduler_seconds(cluster):
    metrics = httpx2.get(f"{cluster.url}/ws/v1/metrics", trust_env=False).text
    return float(re.search(r"^process_cpu_seconds_total (.*)$", metrics, re.MULTILINE)[1])


def real(running, pods):
    with tempfile.TemporaryDirectory() as folder, YuniKornCluster(folder, CONFIG) as cluster:
        options = YuniKornOptions(url=cluster.url, namespace="yunikorn", kubeconfig=str(cluster.kubeconfig))
        connector, cursor = YuniKornKubernetes(options, Target("real", YUNIKORN, Path(folder))), b""
        for name, call in ("read", connector.read), ("observe", connector.observe):
            call()
            began = time.process_time()
            for _ in range(20):
                call()
            print(f"Idle cluster, {name}: {(time.process_time() - began) * 50:.1f} ms of CPU")
        began = time.process_time()
        for _ in range(20):
            cursor = connector.workload(cursor).cursor
        print(f"Idle cluster, workload: {(time.process_time() - began) * 50:.1f} ms of CPU")
        cluster.add_node("large", yunikorn_pods.node_status("100Ti", 10**5, {"pods": 10**6}))
        for number in range(running * pods):
            app = number // pods
            cluster.add_pod(f"user-{app % USERS}", f"root.q{app % QUEUES}", app=f"app-{app}")
        wait_until(lambda: len(cluster.placed()) == running * pods, "the pods", 600)
        wait_until(lambda: set(cluster.pods().values()) == {"Running"}, "the pods", 600)
        cursor, polls = connector.workload(cursor).cursor, 100
        before, began = scheduler_seconds(cluster), time.monotonic()
        for _ in range(polls):
            cursor = connector.workload(cursor).cursor
        polled = scheduler_seconds(cluster)
        time.sleep(time.monotonic() - began)
        spent = polled - before - (scheduler_seconds(cluster) - polled)
        print(f"With {running} applications, a poll costs the scheduler {spent / polls * 1000:.1f} ms of CPU")


@click.command()
@click.option("--running", default=5000, help="Applications.")
@click.option("--pods", default=4, help="Of each application.")
@click.option("--finished", default=50_000, help="Applications a day.")
@click.option("--real", "on_real", is_flag=True, help="Measure the real scheduler instead.")
def main(running, pods, finished, on_real):
    real(running, pods) if on_real else simulated(running, pods, finished)


if __name__ == "__main__":
    main()
