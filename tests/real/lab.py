"""scripts/lab: queueadmin wired to a real ResourceManager and, where the tools for it are here, a real YuniKorn."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import click
import django
from django.core.management import call_command

from tests.real.yarn import ResourceManager, scheduler_xml
from tests.real.yunikorn import GIB, PROGRAMS, YuniKornCluster

YARN = {
    "maximum-am-resource-percent": 1,
    "queue-mappings": "u:nightly-etl:root.etl",
    "root.queues": "analytics,etl,default,legacy",
    "root.analytics.queues": "adhoc,reports",
    "root.analytics.capacity": 40,
    "root.analytics.adhoc.capacity": 50,
    "root.analytics.adhoc.user-limit-factor": 2,
    "root.analytics.reports.capacity": 50,
    "root.etl.capacity": 30,
    "root.default.capacity": 15,
    "root.legacy.capacity": 15,
}
YUNIKORN = b"""partitions:
  - name: default
    placementrules:
      - name: provided
      - {name: tag, value: namespace, create: true, parent: {name: fixed, value: root.tenants}}
    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: spark
            resources:
              guaranteed: {memory: 6Gi, vcore: 6}
              max: {memory: 12Gi, vcore: 12}
          - name: legacy
            resources:
              guaranteed: {memory: 2Gi, vcore: 2}
          - name: tenants
            parent: true
            childtemplate:
              resources:
                max: {memory: 2Gi, vcore: 2}
"""


def lacking(*programs):
    return ", ".join(Path(program).name for program in programs if not shutil.which(program))


def start_yarn(stack, folder):
    click.echo("Starting a ResourceManager. The first time, Maven fetches Hadoop.")
    manager = stack.enter_context(ResourceManager(folder / "yarn", scheduler_xml(YARN)))
    for user, queue in (("analyst1", "root.analytics.adhoc"), ("nightly-etl", "root.etl"), ("old-job", "root.legacy")):
        application = manager.submit(user, queue, running=True)
    state = f"{manager.url}/ws/v1/cluster/apps/{application}/state?user.name=yarn"
    click.echo(f"  Its pages: {manager.url}\n  Its file:  {manager.file}")
    click.echo(f"""  To let root.legacy drain: curl -X PUT --json '{{"state": "KILLED"}}' '{state}'""")
    return "yarn:3.4.2", manager.connector_table()


def start_yunikorn(stack, folder):
    click.echo("Starting YuniKorn and a Kubernetes API server. The first time, Go builds the scheduler.")
    cluster = stack.enter_context(YuniKornCluster(folder / "yunikorn", YUNIKORN))
    cluster.submit("engineer1", "root.spark", 4 * GIB)
    cluster.submit("analyst1", tags={"namespace": "dev"})
    cluster.submit("old-job", "root.legacy")
    click.echo(f"  Its queues: {cluster.url}/ws/v1/partition/default/queues")
    return "yunikorn:1.8.0", cluster.connector_table()


def prepare(home, clusters):
    os.environ.update(QUEUEADMIN_HOME=str(home), DJANGO_SETTINGS_MODULE="queueadmin.settings")
    django.setup()
    call_command("migrate", verbosity=0)

    from queueadmin.clusters import inventory
    from queueadmin.demo.seed import add_users, grant_roles
    from tests.flows import clusters_toml

    (home / "clusters.toml").write_text(clusters_toml(clusters))
    inventory.sync()
    click.echo("Users and their passwords:")
    for name, password in add_users().items():
        click.echo(f"  {name:<9} {password}")
    grant_roles(clusters)


@click.command()
@click.option("--port", default=8000)
def main(port):
    """Everything lives in a temporary folder, and ends with Ctrl-C."""
    if missing := lacking("java", "javac", "mvn"):
        raise click.ClickException(f"The lab needs Java 17 and Maven. Not found: {missing}.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="queueadmin-lab-")))
        clusters = {"lab-yarn": start_yarn(stack, folder)}
        if missing := lacking(*PROGRAMS):
            click.echo(f"Skipping YuniKorn. Not found: {missing}. See docs/development.md.")
        else:
            clusters["lab-yunikorn"] = start_yunikorn(stack, folder)
        prepare(folder / "home", clusters)
        server = stack.enter_context(subprocess.Popen([sys.executable, "-m", "queueadmin", "serve", f"--port={port}"]))
        stack.callback(server.terminate)
        sys.exit(server.wait())


if __name__ == "__main__":
    main()
