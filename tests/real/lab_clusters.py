"""The lab's clusters, and what their users, other admins and bad luck can do to them."""

import re
import shlex
import threading
from contextlib import suppress

from click import ClickException

from queueadmin.core.document import Address, Put
from queueadmin.core.operations.basic import Operation
from queueadmin.schedulers import scheduler_for
from tests.real.lab_nodes import SpareNode
from tests.real.yarn import ResourceManager, scheduler_xml, wait_until
from tests.real.yarn_pair import Pair
from tests.real.yunikorn import GIB, PROGRAMS, YuniKornCluster

GROUPS = {
    "analyst1": "analysts",
    "analyst2": "analysts",
    "engineer1": "data-eng",
    "nightly-etl": "data-eng",
    "old-job": "oldetl",
    "user1": "fraud",
    "user2": "guests",
}
YARN = scheduler_xml(
    {
        "maximum-am-resource-percent": 0.5,
        "queue-mappings": "u:nightly-etl:root.etl,u:old-job:root.legacy,g:analysts:root.analytics.adhoc",
        "root.queues": "analytics,etl,default,legacy",
        "root.acl_submit_applications": " ",
        "root.acl_administer_queue": "yarn",
        "root.analytics.queues": "adhoc,reports",
        "root.analytics.capacity": 40,
        "root.analytics.acl_submit_applications": " analysts",
        "root.analytics.adhoc.capacity": 50,
        "root.analytics.adhoc.user-limit-factor": 2,
        "root.analytics.reports.capacity": 50,
        "root.etl.capacity": 30,
        "root.etl.maximum-capacity": 40,
        "root.etl.acl_submit_applications": " data-eng",
        "root.default.capacity": 15,
        "root.default.acl_submit_applications": "*",
        "root.legacy.capacity": 15,
        "root.legacy.acl_submit_applications": "old-job",
    }
)
SITE = {"hadoop.user.group.static.mapping.overrides": ";".join(map("=".join, GROUPS.items()))}
YUNIKORN = b"""partitions:
  - name: default
    placementrules:
      - name: provided
      - {name: tag, value: namespace, create: true, parent: {name: fixed, value: root.tenants}}
    queues:
      - name: root
        queues:
          - name: spark
            submitacl: " data-eng"
            resources:
              guaranteed: {memory: 6Gi, vcore: 6}
              max: {memory: 12Gi, vcore: 12}
          - name: legacy
            submitacl: old-job
            resources:
              guaranteed: {memory: 2Gi, vcore: 2}
          - name: tenants
            parent: true
            submitacl: "*"
            childtemplate:
              resources:
                max: {memory: 2Gi, vcore: 2}
"""
# Wraps a refresh command. $1 is a file that names the fault of the next refresh, and is used up by it.
FAULTY = """fault=$(cat "$1" 2>/dev/null); rm -f "$1"; shift
case $fault in
  denied) HADOOP_USER_NAME=user2 exec "$@" ;;
  hangs) "$@"; exec sleep 600 ;;
  *) exec "$@" ;;
esac"""


class Yarn:
    scheduler, programs = "yarn:3.4.2", ("java", "javac", "mvn")

    def __init__(self, folder, managers):
        self.managers, self._fault, self._groups = managers, folder / "fault", folder / "groups"
        self._groups.write_text("".join(f"{user} : {group}\n" for user, group in GROUPS.items()))

    @property
    def active(self):
        for manager in self.managers:
            if manager._manager.alive() and manager.role() == "ACTIVE":
                return manager
        raise ClickException("No ResourceManager is active. Wait for a takeover, or start one.")

    def places(self):
        return [f"{manager.url} loads {manager.file}" for manager in self.managers]

    def connector_table(self):
        def host(table):
            refresh = ["sh", "-c", FAULTY, "sh", str(self._fault), *table["refresh_command"]]
            return {key: table[key] for key in ("url", "file", "restart_command")} | {"refresh_command": refresh}

        tables = [manager.connector_table() for manager in self.managers]
        groups = ["sh", "-c", f'grep -F -- "$0 :" {shlex.quote(str(self._groups))}']
        return {"type": "yarn-file", "user": tables[0]["user"], "groups_command": groups, "hosts": [*map(host, tables)]}

    def submit(self, user, queue, label=None, job=None):
        manager = self.active
        app = manager.app(manager.submit(user, queue or "default", name="test job", label=label, job=job))
        if app["state"] == "FAILED":
            return f"Turned away: {app['diagnostics'].strip().splitlines()[0]}"
        # REST cannot leave the label to the queue, as other clients do, and only a submission shows which queue it is.
        if label is None and (default := manager.queues()[app["queue"]].get("defaultNodeLabelExpression")):
            manager.kill(app["id"])
            return self.submit(user, queue, default, job)
        return f"{app['id']} is in {app['queue']}, {_whereabouts(manager, app['id'])}"

    def end(self, queue):
        apps = (self.active._get("apps")["apps"] or {}).get("app", [])
        ids = [app["id"] for app in apps if app["finalStatus"] == "UNDEFINED" and _within(app["queue"], queue)]
        for each in ids:
            self.active.kill(each)
        return ids

    def edit(self, queue, key, value, load):
        content = _edited(self.scheduler, self.active.file.read_bytes(), queue, key, value)
        for manager in self.managers:
            manager.file.write_bytes(content)
        if load:
            self.active.refresh()

    def fail(self, how):
        self._fault.write_text(how)

    def stop(self):
        self.active.stop()

    def fix(self):
        self._fault.unlink(missing_ok=True)
        for manager in self.managers:
            if not manager._manager.alive():
                manager.start()


class YarnWithNodes(Yarn):
    summary = "a ResourceManager and an 8 GB node, with running applications"

    def __init__(self, stack, folder):
        manager = stack.enter_context(ResourceManager(folder, YARN, site=SITE))
        super().__init__(folder, [manager])
        self._spare, self._pool = (stack.enter_context(SpareNode(manager.folder, name)) for name in ("spare", "pool"))
        self._label = ""
        for user in ("analyst1", "nightly-etl", "old-job"):
            manager.submit(user, "default", running=True)

    def add_node(self):
        if self._spare.alive():
            raise ClickException("The spare node is there already.")
        self._spare.join(self.active)

    def remove_node(self):
        if not self._spare.alive():
            raise ClickException("There is no spare node. Add it first.")
        self._spare.leave()

    def add_pool(self, label):
        if self._label:
            raise ClickException(f"There is a pool with the label {self._label}. Remove it first.")
        manager = self.active
        manager._post("add-node-labels", {"nodeLabelInfo": [{"name": label}]})
        self._label = label
        manager._post(f"nodes/{self._pool.join(manager)}/replace-labels", None, labels=label)

    def remove_pool(self):
        if not self._label:
            raise ClickException("There is no pool. Name a label to add one.")
        # The ResourceManager refuses while a queue lists the label as accessible, other than by a star.
        self.active._post("remove-node-labels", None, labels=self._label)
        self._pool.leave()
        self._label = ""


class YarnPair(Yarn):
    summary = "the same queues on an active and a standby ResourceManager, with no node"

    def __init__(self, stack, folder):
        super().__init__(folder, stack.enter_context(Pair(folder, YARN, site=SITE)).managers)

    def edit_standby(self, queue, key, value):
        active = self.active
        (standby,) = (manager for manager in self.managers if manager is not active)
        standby.file.write_bytes(_edited(self.scheduler, standby.file.read_bytes(), queue, key, value))


class YuniKorn:
    scheduler, programs = "yunikorn:1.8.0", PROGRAMS
    summary = "YuniKorn and a Kubernetes API server, with two 8 GiB nodes"

    def __init__(self, stack, folder):
        self.cluster = stack.enter_context(YuniKornCluster(folder, YUNIKORN))
        self.connector_table = self.cluster.connector_table
        self.cluster.submit("engineer1", "root.spark", 4 * GIB, groups=["data-eng"])
        self.submit("analyst1", "")
        self.submit("old-job", "root.legacy")

    def places(self):
        return [f"{self.cluster.url}/ws/v1/partition/default/queues"]

    def submit(self, user, queue, label=None, job=None):
        if label:
            raise ClickException("YuniKorn has no node labels. Leave out --label.")
        groups = [GROUPS[user]] if user in GROUPS else []
        app = self.cluster.app(self.cluster.submit(user, queue, namespace="dev", groups=groups))
        if app["applicationState"] == "Rejected":
            return f"Turned away: {app['rejectedMessage']}"
        for _ in range(job.containers if job else 0):
            self.cluster.add_pod(user, queue, app=app["applicationID"], namespace="dev", groups=groups)
        if job and job.seconds:
            timer = threading.Timer(job.seconds, self._finish, [app["applicationID"]])
            timer.daemon = True
            timer.start()
        return f"{app['applicationID']} is in {app['queueName']}."

    def end(self, queue):
        active = self.cluster.get("partition/default/applications/active")
        ids = [app["applicationID"] for app in active if _within(app["queueName"], queue)]
        for each in ids:
            self._finish(each)
        return ids

    def _finish(self, app_id):
        pods = [each["metadata"] for each in self.cluster.api.get("/api/v1/pods")["items"]]
        self.cluster.end_pods(*(each["name"] for each in pods if app_id in each.get("annotations", {}).values()))
        self.cluster.finish(app_id)

    def edit(self, queue, key, value, load):
        self.cluster.ignore_updates(not load)
        self.cluster.write(_edited(self.scheduler, self.cluster.stored(), queue, key, value))

    def fail(self, how):
        if how != "hangs":
            raise ClickException("YuniKorn has no refresh command to deny. Try hangs.")
        self.cluster.ignore_updates()

    def fix(self):
        self.cluster.ignore_updates(False)


def _whereabouts(manager, app_id):
    with suppress(TimeoutError):
        wait_until(lambda: manager.app(app_id).get("amHostHttpAddress"), "a node", seconds=5)
    app = manager.app(app_id)
    for node in (manager._get("nodes")["nodes"] or {}).get("node", []):
        if node["nodeHTTPAddress"] == app.get("amHostHttpAddress"):
            return f"on node {node['id']} with {_labelled(*node.get('nodeLabels', []))}."
    reason = re.sub(r"^\[.*?] |\s*(Last Node|Details :).*", "", app["diagnostics"], flags=re.S)
    return f"waiting for a node with {_labelled(app['amNodeLabelExpression'])}. {reason}"


def _labelled(label=""):
    return f"the label {label}" if label else "no label"


def _edited(scheduler, content, queue, key, value):
    document = scheduler_for(*scheduler.split(":")).read(content)
    return document.edit([Put(Address(*Operation(queue=queue).find(document), key), value)]).data


def _within(path, queue):
    return f"{path}.".startswith(f"{queue}.")
