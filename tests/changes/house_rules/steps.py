"""Steps with house rules."""

from queueadmin.changes.actions.grant_exception import grant_exception
from queueadmin.changes.actions.set_house_rules import set_house_rules
from tests.shortcuts import in_hours

NOT_TOO_BIG = {"name": "Size", "setting": "capacity", "max": 30}
"""root.analytics and root.etl.nightly break it already, and root.ml does with MONTH_END."""


def set_rules(prod, *rules):
    set_house_rules(prod.cluster_id, rules, by=prod.people["admin"])


def allow(prod, queue="root.ml", hours=24, **more):
    terms = {"rule": "Size", "reason": "Month end", "expires": in_hours(hours), "queue": queue}
    grant_exception(prod.cluster_id, by=prod.people["admin"], **terms | more)
