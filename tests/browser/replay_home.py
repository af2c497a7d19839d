"""Fills the home that QUEUEADMIN_HOME names: a week of jobs, and a change that hurt root.ml, which had been idle."""

from queueadmin.cli.database import database


def fill():
    from django.conf import settings

    from queueadmin import clock
    from queueadmin.accounts.models import User
    from queueadmin.changes import replays
    from queueadmin.clusters import inventory
    from queueadmin.clusters.models import Cluster, Grant
    from queueadmin.core.workloads.recording import Period
    from queueadmin.outcomes import tasks
    from queueadmin.workloads.replays import runner
    from tests.real.server import PASSWORD
    from tests.shortcuts import ConnectedCluster, clusters_toml, hours_later, put, run
    from tests.workloads.replays.busy import CONFIG, DAY, LOAD, run_jobs

    file = settings.HOME / "simulated" / "prod" / "capacity-scheduler.xml"
    file.parent.mkdir(parents=True)
    file.write_bytes(CONFIG)
    connector = {"type": "simulated", "nodes": 4, "node_memory_gb": 64}
    (settings.HOME / "clusters.toml").write_text(clusters_toml({"prod": ("yarn:3.4.2", connector)}))
    inventory.sync()
    cluster, now = Cluster.objects.get(), clock.now().timestamp()
    people = {name: User.objects.create(username=name) for name in ("editor", "approver", "operator", "admin")}
    for name, user in people.items():
        Grant.objects.create(cluster=cluster, user=user, role=name)
        user.set_password(PASSWORD)
        user.save()
    prod = ConnectedCluster(cluster.pk, people)
    with hours_later(-7 * 24):
        prod.poll()
    run_jobs(prod, Period(now - 7 * DAY, now - 2 * DAY))
    with hours_later(-48):
        change = prod.submitted(put("root.ml", "user-limit-factor", "0.1"), title="Limit each user of ml")
        replays.ask_for_submitted()
        runner.run_waiting()
        run(prod.start(prod.approve(change)))
    run_jobs(prod, Period(now - 2 * DAY, now), load=LOAD | {"root.ml": (("trainer", "tuner"), 4, 200)})
    with hours_later(0, minutes=-1):
        tasks.follow_changes()
        runner.run_waiting()
    tasks.follow_changes()


if __name__ == "__main__":
    with database():
        fill()
