"""Who can sign in to the lab."""

import logging
import secrets

from oidc_provider_mock import User

from tests.real.oidc_provider import OidcProvider

OUTSIDER, GROUP = "sso-editor", "platform"
OWNED = {"lab-yarn": "root.analytics", "lab-yunikorn": "root.spark"}
MAY = {
    "admin": "sets the policy and roles, and may break glass",
    "editor": "edits and rolls out",
    "approver": "approves",
    "auditor": "reads everything",
    "owner": f"only views and asks, and owns {' and '.join(f'{queue} on {name}' for name, queue in OWNED.items())}",
    OUTSIDER: f"edits and rolls out, through the group {GROUP}",
}


def provider():
    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    claims = {"preferred_username": OUTSIDER, "email": f"{OUTSIDER}@example.com", "groups": [GROUP]}
    return OidcProvider(people=[User(sub=OUTSIDER, claims=claims | {"email_verified": True})])


def add(clusters):
    """Returns what each person signs in with. Django must be set up."""
    from queueadmin.accounts.users import save_user
    from queueadmin.changes.actions.set_policy import set_policy
    from queueadmin.clusters.actions.set_roles import set_roles
    from queueadmin.clusters.models import Cluster, Role
    from queueadmin.clusters.polling.poll import poll
    from queueadmin.demo.seed import ROLES, add_users, grant_roles
    from queueadmin.identity.groups import set_group_roles

    passwords = add_users()
    grant_roles(clusters)
    for cluster in Cluster.objects.all():
        set_group_roles(cluster.pk, GROUP, ROLES["editor"], by=None)
        if cluster.name in OWNED:
            passwords["owner"] = secrets.token_hex(8)
            save_user("owner", by=None, password=passwords["owner"])
            set_roles(cluster.pk, "owner", [Role.VIEWER], by=None)
            poll(cluster.pk)  # A policy can name only queues that have been seen.
            set_policy(cluster.pk, {"owners": [{"queue": OWNED[cluster.name], "users": ["owner"]}]}, by=None)
    for name in passwords:
        save_user(name, by=None, email=f"{name}@example.com")
    return passwords | {OUTSIDER: "(single sign-on)"}
