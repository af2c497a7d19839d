"""Playing the demo's story through the same actions that people use."""

import json
import secrets
import shutil
from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import transaction

from queueadmin import clock
from queueadmin.accounts.models import User
from queueadmin.accounts.users import save_user
from queueadmin.changes.actions.edit import edit_change
from queueadmin.changes.actions.open import open_change
from queueadmin.changes.actions.review import approve
from queueadmin.changes.actions.submit import submit
from queueadmin.changes.review.report import change_report
from queueadmin.clusters import inventory
from queueadmin.clusters.actions.set_roles import set_roles
from queueadmin.clusters.analysis.checks import check_config, loaded_checksum
from queueadmin.clusters.models import Cluster, Role
from queueadmin.clusters.polling.poll import poll
from queueadmin.connectors.simulated import namespaces
from queueadmin.connectors.simulated.connector import Simulated
from queueadmin.demo.story import ANNOTATED, FIXES, NAMESPACES, SCENES, Ending, Scene
from queueadmin.demo.team_lead import add_team_lead
from queueadmin.rollouts.actions.roll_out import roll_out
from queueadmin.rollouts.engine.machine import advance

FILES = Path(__file__).with_name("files")
ROLES = {"admin": [], "editor": [Role.EDITOR, Role.OPERATOR], "approver": [Role.APPROVER], "auditor": []}
POLLED_HOURS_AGO = [336, 30, 24, 0]
"""Besides the time of each scene."""
FEDERATED = {
    "demo-federation": "federation-weights.xml",
    "demo-east": "sub-cluster.xml",
    "demo-west": "sub-cluster.xml",
}
"""Each one's first config. They have a short history, to keep the first start quick."""
FEDERATED_POLLED_HOURS_AGO = (24, 0)


@transaction.atomic
def seed(*, with_past: bool = False) -> dict[str, str]:
    """Returns each demo user's password. A second call adds nothing."""
    folder = settings.HOME / "demo"
    folder.mkdir(mode=0o700, exist_ok=True)
    (settings.HOME / "simulated").mkdir(mode=0o700, exist_ok=True)
    kept = folder / "passwords.json"
    if not User.objects.exists():
        passwords = add_users()
        shutil.copyfile(FILES / "clusters.toml", folder / "clusters.toml")
        _play([*SCENES, *FIXES] if with_past else SCENES)
        passwords |= add_team_lead() if with_past else {}
        hashes = dict(User.objects.values_list("username", "password"))
        kept.touch(0o600)
        kept.write_text(json.dumps({name: [password, hashes[name]] for name, password in passwords.items()}))
    elif not kept.exists():
        raise ImproperlyConfigured(f"{settings.HOME} has accounts of its own. Give the demo another QUEUEADMIN_HOME.")
    hashes = dict(User.objects.values_list("username", "password"))
    return {
        name: password if hashes.get(name) == hashed else "(changed since)"
        for name, (password, hashed) in json.loads(kept.read_text()).items()
    }


def add_users() -> dict[str, str]:
    passwords = {name: secrets.token_hex(8) for name in ROLES}
    with clock.shifted(-timedelta(hours=POLLED_HOURS_AGO[0])):
        for name, password in passwords.items():
            save_user(name, by=None, password=password, admin=name == "admin", auditor=name == "auditor")
    return passwords


def grant_roles(clusters: Iterable[str]) -> None:
    for cluster in Cluster.objects.filter(name__in=list(clusters)):
        for name, roles in ROLES.items():
            if roles:
                set_roles(cluster.pk, name, roles, by=None)


def _play(scenes: list[Scene]) -> None:
    with clock.shifted(-timedelta(hours=POLLED_HOURS_AGO[0])):
        inventory.sync()
        clusters = list(Cluster.objects.filter(name__in={*FEDERATED, *(scene.cluster for scene in scenes)}))
        for cluster in clusters:
            connector = _simulated(cluster)
            shutil.rmtree(connector.file.parent, ignore_errors=True)
            connector.file.parent.mkdir(parents=True)
            shutil.copyfile(FILES / FEDERATED.get(cluster.name, connector.file.name), connector.file)
        grant_roles(cluster.name for cluster in clusters)
    for hours in sorted({*POLLED_HOURS_AGO, *(scene.hours_ago for scene in scenes)}, reverse=True):
        with clock.shifted(-timedelta(hours=hours)):
            for scene in scenes:
                if scene.hours_ago == hours:
                    _act(scene, Cluster.objects.get(name=scene.cluster))
            for cluster in clusters:
                if cluster.name == ANNOTATED and hours in NAMESPACES:
                    _simulated(cluster).file.with_name(namespaces.FILENAME).write_text(
                        json.dumps(NAMESPACES[int(hours)])
                    )
                if cluster.name not in FEDERATED or hours in FEDERATED_POLLED_HOURS_AGO:
                    poll(cluster.pk)


def _act(scene: Scene, cluster: Cluster) -> None:
    if scene.ending == Ending.OUTSIDE:
        connector = _simulated(cluster)
        connector.file.write_bytes(scene.edits[0](check_config(cluster, loaded_checksum(cluster))).data)
        connector.refresh()
        return
    author, approver = (User.objects.get(username=name) for name in (scene.author, "approver"))
    change = open_change(cluster.pk, by=author)
    edit_change(change.pk, scene.edits, by=author, note="; ".join(edit.note for edit in scene.edits), version=None)
    change = submit(change.pk, by=author, title=scene.title, reason=scene.reason)
    if scene.ending != Ending.IN_REVIEW:
        approve(change.pk, by=approver, checksum=change.version.checksum)
    if scene.ending == Ending.LIVE:
        rollout = roll_out(change.pk, by=author, confirm=change_report(change).to_confirm)
        while advance(rollout.pk):
            pass


def _simulated(cluster: Cluster) -> Simulated:
    connector = inventory.connector_for(cluster)
    assert isinstance(connector, Simulated)
    return connector
