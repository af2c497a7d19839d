"""The applications of a stand-in ResourceManager, in the form in which Hadoop 3.4 lists them."""

import json
from urllib.parse import parse_qsl

from tests.connectors.fake_resource_manager import FakeResourceManager

LIMITS = {"attributes": {}, "maximumAllocation": 2**63 - 1, "minimumAllocation": 0, "resourceType": "COUNTABLE"}


def resource(memory=0, cores=0, **others):
    amounts = {"memory-mb": memory, "vcores": cores, **others}
    listed = [LIMITS | {"name": name, "units": "", "value": value} for name, value in amounts.items()]
    return {"memory": memory, "vCores": cores, "resourceInformations": {"resourceInformation": listed}}


def request(count, memory=1024, where="*", label="", **others):
    execution = {"executionType": "GUARANTEED", "enforceExecutionType": False}
    sized = {"capability": resource(memory, 1, **others), "numContainers": count, "nodeLabelExpression": label}
    placed = {"priority": 1, "allocationRequestId": 0, "resourceName": where, "relaxLocality": True}
    return placed | sized | {"executionTypeRequest": execution}


def usage(containers, label="", master=1024):
    unused = dict.fromkeys(("reserved", "pending", "amLimit", "userAmLimit"), resource())
    held = {"used": resource(1024 * containers, containers), "amUsed": resource(master, int(master > 0))}
    return {"partitionName": label} | held | unused


def application(number, submitted, containers=1, finished=0, **fields):
    """Times are in seconds. Each container has 1 GB."""
    name, host = f"application_1700000000000_{number:04}", "node-0001.example.com"
    held = -1 if finished else containers
    entry = {
        "id": name,
        "user": "ann",
        "name": "select secret from accounts",
        "queue": "root.etl",
        "state": "FINISHED" if finished else "RUNNING" if containers else "ACCEPTED",
        "finalStatus": "SUCCEEDED" if finished else "UNDEFINED",
        "trackingUI": "ApplicationMaster",
        "trackingUrl": f"http://manager.example.com:8088/proxy/{name}/",
        "diagnostics": "",
        "applicationType": "SPARK",
        "applicationTags": "",
        "priority": 0,
        "startedTime": int(submitted * 1000),
        "launchTime": int(submitted * 1000) + 1000 if containers else 0,
        "finishedTime": int(finished * 1000),
        "allocatedMB": max(-1, 1024 * held),
        "allocatedVCores": held,
        "runningContainers": held,
        "memorySeconds": 0,
        "vcoreSeconds": 0,
        "resourceSecondsMap": {"entry": [{"key": "memory-mb", "value": 1}, {"key": "vcores", "value": 1}]},
        **dict.fromkeys(("progress", "clusterId", "reservedMB", "reservedVCores", "queueUsagePercentage"), 0),
        **dict.fromkeys(("clusterUsagePercentage", "preemptedResourceMB", "preemptedResourceVCores"), 0),
        **dict.fromkeys(("numNonAMContainerPreempted", "numAMContainerPreempted", "preemptedMemorySeconds"), 0),
        "logAggregationStatus": "NOT_START",
        "unmanagedApplication": False,
        "amNodeLabelExpression": "",
        "timeouts": {"timeout": [{"type": "LIFETIME", "expiryTime": "UNLIMITED", "remainingTimeInSeconds": -1}]},
    }
    if containers:
        logs = f"http://{host}:8042/node/containerlogs/container_{name[12:]}_01_000001/ann"
        entry |= {"amHostHttpAddress": f"{host}:8042", "masterNodeId": f"{host}:45454", "amContainerLogs": logs}
    if not finished:
        entry["resourceInfo"] = {"resourceUsagesByPartition": [usage(containers)]}
        entry["resourceRequests"] = [] if containers else [request(1)]
    return {key: value for key, value in (entry | fields).items() if value is not None}


def listing(*applications):
    return json.dumps({"apps": {"app": applications}}).encode()


class Busy(FakeResourceManager):
    """It filters `applications` as a ResourceManager does. Its clock is `ahead` of this machine's."""

    def __init__(self, leaves=("etl",)):
        super().__init__()
        self.applications, self.ahead, self.offset, self.drops_queries, self.queries = [], 0, 0, False, []
        self.started_on = int(self.now() - 7200) * 1000
        self.set_leaves(*leaves)
        self.answers["/nodes"] = {"nodes": None}

    def set_leaves(self, *names):
        leaves = [{"queueName": name, "maxApplications": 10_000} for name in names]
        self.answers["/scheduler"] = {
            "scheduler": {"schedulerInfo": {"queueName": "root", "queues": {"queue": leaves}}}
        }

    def now(self):
        """`offset` stands for a test's `clock.shifted`, which the server's threads do not see."""
        return super().now() + self.ahead + self.offset

    def list_applications(self, query):
        self.queries.append(asked := dict(parse_qsl(query)))
        asked, now = {} if self.drops_queries else asked, int(self.now() * 1000)
        first, last = int(asked.get("finishedTimeBegin", 0)), int(asked.get("finishedTimeEnd", 2**63))
        found = [
            each | {"elapsedTime": each["startedTime"] and (each["finishedTime"] or now) - each["startedTime"]}
            for each in sorted(self.applications, key=lambda each: each["id"][::-1])
            if each["state"] in asked.get("states", each["state"]) and first <= each["finishedTime"] <= last
        ]
        return {"apps": {"app": found[: int(asked.get("limit", len(found)))]}}
