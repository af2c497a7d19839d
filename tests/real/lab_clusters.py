"""The lab's clusters, and what their users, other admins and bad luck can do to them."""

import shlex

from click import ClickException

from queueadmin.core.document import Address, Put
from queueadmin.core.operations.basic import Operation
from queueadmin.schedulers import scheduler_for
from tests.real.yarn import PACKAGE, Daemon, ResourceManager, free_addresses, scheduler_xml, wait_until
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

    def submit(self, user, queue):
        app = self.active.app(self.active.submit(user, queue or "default", name="test job"))
        if app["state"] == "FAILED":
            return f"Turned away: {app['diagnostics'].strip().splitlines()[0]}"
        return f"{app['id']} is in {app['queue']}."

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

    def mend(self):
        self._fault.unlink(missing_ok=True)
        for manager in self.managers:
            if not manager._manager.alive():
                manager.start()


class YarnWithNodes(Yarn):
    summary = "a ResourceManager and an 8 GB node, with running applications"

    def __init__(self, stack, folder):
        manager = stack.enter_context(ResourceManager(folder, YARN, site=SITE))
        super().__init__(folder, [manager])
        self._spare, self._label = Daemon(manager.folder, "SpareNode"), ""
        stack.callback(self._spare.stop)
        for user in ("analyst1", "nightly-etl", "old-job"):
            manager.submit(user, "default", running=True)

    def pool(self, label):
        """Gives the spare node this label. With none, takes the node away."""
        manager = self.active
        if label and self._label:
            raise ClickException(f"The spare node has the label {self._label}. Remove that pool first.")
        if not label:
            self._remove_pool(manager)
            return
        manager._post("add-node-labels", {"nodeLabelInfo": [{"name": label}]})
        addresses = free_addresses(4)
        own = {key: next(addresses) for key in ("address", "localizer.address", "webapp.address")}
        own |= {"collector-service.address": next(addresses), "local-dirs": manager.folder / "spare"}
        options = [f"-Dyarn.nodemanager.{key}={value}" for key, value in own.items()]
        self._spare.define([*manager._java(f"{PACKAGE}.server.nodemanager.NodeManager", "256m"), *options])
        self._spare.start()
        self._label, self._port = label, own["address"].rpartition(":")[2]
        manager._post(f"nodes/{wait_until(self._spare_id, 'the node')}/replace-labels", None, labels=label)

    def _spare_id(self):
        self._spare.require_alive()
        nodes = self.active._get("nodes")["nodes"]["node"]
        return next((node["id"] for node in nodes if node["id"].endswith(f":{self._port}")), None)

    def _remove_pool(self, manager):
        if not self._label:
            raise ClickException("There is no pool. Name a label to add one.")
        # The ResourceManager refuses while a queue lists the label as accessible, other than by a star.
        manager._post("remove-node-labels", None, labels=self._label)
        self._spare.process.terminate()  # Unlike a killed node, it takes its leave.
        self._spare.process.wait()
        self._spare.stop()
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

    def submit(self, user, queue):
        groups = [GROUPS[user]] if user in GROUPS else []
        app = self.cluster.app(
            self.cluster.submit(user, queue, tags={} if queue else {"namespace": "dev"}, groups=groups)
        )
        if app["applicationState"] == "Rejected":
            return f"Turned away: {app['rejectedMessage']}"
        return f"{app['applicationID']} is in {app['queueName']}."

    def end(self, queue):
        active = self.cluster.get("partition/default/applications/active")
        ids = [app["applicationID"] for app in active if _within(app["queueName"], queue)]
        for each in ids:
            self.cluster.finish(each)
        return ids

    def edit(self, queue, key, value, load):
        self.cluster.ignore_updates(not load)
        self.cluster.write(_edited(self.scheduler, self.cluster.stored(), queue, key, value))

    def fail(self, how):
        if how != "hangs":
            raise ClickException("YuniKorn has no refresh command to deny. Try hangs.")
        self.cluster.ignore_updates()

    def mend(self):
        self.cluster.ignore_updates(False)


def _edited(scheduler, content, queue, key, value):
    document = scheduler_for(*scheduler.split(":")).read(content)
    return document.edit([Put(Address(*Operation(queue=queue).find(document), key), value)]).data


def _within(path, queue):
    return f"{path}.".startswith(f"{queue}.")
