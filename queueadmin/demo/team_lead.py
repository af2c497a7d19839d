"""The demo's team lead, whose jobs run in the queue that waits most, and their open request."""

import secrets
from datetime import timedelta

from queueadmin import clock
from queueadmin.accounts.users import save_user
from queueadmin.clusters.actions.set_roles import set_roles
from queueadmin.clusters.models import Cluster, Grant, Role
from queueadmin.requests.actions.ask import Wish, ask
from queueadmin.requests.models import Kind

NAME, CLUSTER, QUEUE = "reporting", "demo-yarn", "root.analytics.reports"


def add_team_lead() -> dict[str, str]:
    """Returns their password, by their name."""
    password = secrets.token_hex(8)
    save_user(NAME, by=None, password=password)
    set_roles(Cluster.objects.get(name=CLUSTER).pk, NAME, [Role.VIEWER], by=None)
    return {NAME: password}


def ask_once() -> None:
    """After the past is simulated, since that chooses the donor."""
    grants = Grant.objects.filter(cluster__name=CLUSTER, cluster__connector="simulated", cluster__archived=None)
    if grant := grants.filter(user__username=NAME, user__requests=None).first():
        start = (clock.now() + timedelta(days=3)).replace(hour=6, minute=0, second=0, microsecond=0)
        end = start + timedelta(days=7)
        reason = "OPS-415: the quarterly reports run in that week, on top of the daily ones."
        wish = Wish(Kind.CAPACITY, QUEUE, reason, amount="100 GB", starts=start.isoformat(), until=end.isoformat())
        ask(grant.cluster_id, wish, by=grant.user)
