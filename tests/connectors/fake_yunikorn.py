"""A stand-in for the scheduler's lists and events, in which a test sets the time. It decides nothing itself.

The order of its events and the faults of its ring are those of the real one: see tests/workloads/test_real_yunikorn.py.
"""

import json
import time
import uuid
from collections import Counter, deque
from datetime import timedelta
from itertools import islice

from queueadmin import clock
from queueadmin.connectors.transport.deadline import Deadline
from queueadmin.connectors.transport.http import Answer
from queueadmin.connectors.yunikorn_kubernetes.rest import Rest
from queueadmin.connectors.yunikorn_kubernetes.workload.report import report

START, GIB, NS = 1_800_000_000, 1 << 30, 10**9
APP, NODE, QUEUE, USER = 2, 3, 4, 5
STATES = {"Accepted": 204, "Running": 206, "Completing": 207, "Completed": 208, "Rejected": 202}


class FakeYuniKorn:
    def __init__(self, ring=100_000, page=10_000):
        self.now, self.ring, self.page, self.events_on = float(START), ring, page, True
        self.cursor, self.asked = b"", Counter()
        self.pods = {}
        """By key, as Kubernetes has them. They outlive a restart."""
        self._boot()

    def _boot(self):
        self.booted, self.instance = self.now, str(uuid.uuid4())
        self.events, self.next_id = deque(maxlen=self.ring), 0
        self.active, self.completed, self.rejected = {}, [], {}
        self._event(QUEUE, "root", 0)

    @property
    def _ns(self):
        return round(self.now * 1000) * 10**6

    def _event(self, subject, name, detail, reference="", resource=None, message=""):
        self.now += 0.001
        if self.events_on:
            event = {"type": subject, "objectID": name, "timestampNano": self._ns, "eventChangeType": 2}
            event |= {"eventChangeDetail": detail, "referenceID": reference, "message": message}
            if resource:
                event["resource"] = {"resources": {key: {"value": value} for key, value in resource.items()}}
            self.events.append({key: value for key, value in event.items() if value})
            self.next_id += 1

    def _state(self, app, state, message=""):
        if app["applicationState"] != state:
            app["applicationState"] = state
            app["stateLog"].append({"time": self._ns, "applicationState": state})
            self._event(APP, app["applicationID"], STATES[state], message=message)

    def _new(self, name, user, queue):
        self._event(APP, name, 203)
        return {
            "applicationID": name,
            "partition": "default",
            "queueName": queue,
            "user": user,
            "groups": ["staff"],
            "submissionTime": self._ns,
            "applicationState": "New",
            "stateLog": [],
            "maxUsedResource": {},
            "requests": [],
            "allocations": [],
            "resourceHistory": {},
        }

    def wait(self, seconds):
        end = self.now + seconds
        idle = [app for app in self.active.values() if app["applicationState"] == "Completing"]
        for app in sorted(idle, key=lambda app: app["stateLog"][-1]["time"]):
            if (due := app["stateLog"][-1]["time"] / NS + 30) <= end:
                self.now = max(self.now, due)
                self._state(app, "Completed")
                self._event(QUEUE, app["queueName"], 405, app["applicationID"])
                self._event(APP, app["applicationID"], 0)
                self.completed.append(self.active.pop(app["applicationID"]) | {"resourceHistory": {}})
        self.now = max(self.now, end)

    def ask(self, name, user="ann", queue="root.a", gib=1, **more):
        """Returns the pod's key."""
        key = str(uuid.uuid4())
        tags = {"kubernetes.io/meta/namespace": "team", "kubernetes.io/meta/podName": f"{name}-{key[:5]}"}
        tags |= {"kubernetes.io/label/applicationId": name, "kubernetes.io/label/queue": queue}
        resource = {"memory": gib * GIB, "pods": 1, "vcore": 500, **more}
        entry = {"allocationKey": key, "allocationTags": tags, "requestTime": int(self.now) * NS, "resource": resource}
        entry |= {"priority": "0", "applicationId": name}
        self.pods[key] = {"name": name, "user": user, "queue": queue, "entry": entry, "placed": None}
        self._tell(self.pods[key])
        return key

    def _tell(self, pod):
        name, entry = pod["name"], pod["entry"]
        if name not in self.active:
            self.active[name] = self._new(name, pod["user"], pod["queue"])
            self._event(QUEUE, pod["queue"], 405, name)
        app = self.active[name]
        app["submissionTime"] = min(app["submissionTime"], entry["requestTime"])
        self._state(app, "Accepted" if app["applicationState"] in ("New", "Accepted") else "Running")
        app["requests"].append(entry)
        if pod["placed"]:
            self.place(entry["allocationKey"])
        else:
            self._event(APP, name, 201, entry["allocationKey"], entry["resource"])

    def place(self, key):
        pod = self.pods[key]
        app, entry = self.active[pod["name"]], pod["entry"]
        app["requests"].remove(entry)
        app["allocations"].append(entry)
        used = sum((Counter(each["resource"]) for each in app["allocations"]), Counter())
        app["maxUsedResource"] = dict(Counter(app["maxUsedResource"]) | used)
        self._event(NODE, "node-1", 303, key, entry["resource"])
        self._state(app, "Running")
        self._event(USER, pod["user"], 603, pod["queue"], entry["resource"])
        self._event(APP, pod["name"], 200, key, entry["resource"])
        pod["bound"], pod["placed"] = self.now, pod["placed"] or self.now

    def run(self, *arguments, **options):
        self.place(key := self.ask(*arguments, **options))
        return key

    def end(self, key, detail=500):
        pod = self.pods.pop(key)
        app, entry = self.active[pod["name"]], pod["entry"]
        app["allocations" if pod["placed"] else "requests"].remove(entry)
        if pod["placed"]:
            history = app["resourceHistory"].setdefault("resourceUsage", {}).setdefault("", {})
            for resource, amount in entry["resource"].items():
                history[resource] = history.get(resource, 0) + amount * int(self.now - pod["bound"])
            self._event(USER, pod["user"], 603, pod["queue"], entry["resource"])
        if not app["allocations"] and not app["requests"]:
            self._state(app, "Completing")
        if pod["placed"]:
            self._event(APP, pod["name"], detail, key, entry["resource"])
            self._event(NODE, "node-1", 303, key, entry["resource"])
        self._event(APP, pod["name"], 100, key, entry["resource"])

    def reject(self, name, user, message):
        self.rejected[name] = app = self._new(name, user, "")
        self._state(app, "Rejected", message)
        app["rejectedMessage"] = message

    def log(self, key, *messages):
        entries = self.pods[key]["entry"].setdefault("allocationLog", [])
        entries += [{"message": message, "lastOccurrence": self._ns, "count": 1} for message in messages]

    def noise(self, count):
        for _ in range(count):
            self._event(NODE, "node-1", 305)

    def restart(self, *, recover=True):
        self._boot()
        if recover:
            self.recover()

    def recover(self):
        for pod in self.pods.values():
            self._tell(pod)

    def answer(self, path, parameters):
        """The status and the body."""
        last = path.rpartition("/")[2]
        self.asked[last] += 1
        if last == "batch":
            return (
                (200, self._batch(int(parameters["start"]), int(parameters["count"]))) if self.events_on else (500, {})
            )
        counts = {"Completed": len(self.completed), "Rejected": len(self.rejected)}
        settings = {"event.RESTResponseSize": str(self.page), "event.trackingEnabled": str(self.events_on)}
        return 200, {
            "clusters": [{"startTime": round(self.booted * NS)}],
            "config": {"Checksum": "A", "Extra": settings},
            "partitions": [{"name": "default", "applications": counts}],
            "active": list(self.active.values()),
            "completed": self.completed,
            "rejected": list(self.rejected.values()),
        }[last]

    def _batch(self, start, count):
        lowest, count, records = self.next_id - len(self.events), min(count, self.page), None
        if lowest <= start < self.next_id:
            records = list(islice(self.events, start - lowest, start - lowest + count))
            place, head = start % self.ring, self.next_id % self.ring
            if len(self.events) == self.ring and place >= head and place + count < self.ring:
                records += islice(self.events, self.ring - head, None)
        return {
            "InstanceUUID": self.instance,
            "LowestID": lowest,
            "HighestID": self.next_id - 1,
            "EventRecords": records,
        }

    def clock(self):
        return clock.shifted(timedelta(seconds=self.now - time.time()))

    def poll(self):
        self.now += 0.01
        with self.clock(), Canned(self) as rest:
            found = report(rest, self.cursor, Deadline(30))
        self.cursor, self.now = found.cursor, max(self.now, found.at) + 0.01
        return found


class Canned(Rest):
    def __init__(self, scheduler):
        self.name, self._tickets, self.scheduler = "The scheduler", None, scheduler

    def __exit__(self, *_):
        pass

    def _fetch(self, method, path, content, parameters, *_):
        status, body = self.scheduler.answer(path, parameters)
        return Answer(status, json.dumps(body).encode())
