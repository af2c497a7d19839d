"""Configs that name ann in every way that a scheduler can."""

import json

from queueadmin.core.comparison import CheckedConfig
from queueadmin.core.document import Address
from queueadmin.core.snapshot import Environment
from queueadmin.schedulers import scheduler_for
from tests.real.yarn import scheduler_xml
from tests.shortcuts import SETTINGS

SUBMIT, ADMINISTER, PRIORITY = "acl_submit_applications", "acl_administer_queue", "acl_application_max_priority"
CLOSED = {f"root.{SUBMIT}": " ", f"root.{ADMINISTER}": " "}
NAMING_ANN = CLOSED | {
    f"root.{ADMINISTER}": "ann",
    f"root.etl.{SUBMIT}": "bob,ann,anna etl-team",
    f"root.ml.{SUBMIT}": "ann,*",
    f"root.analytics.{SUBMIT}": "ann,bob",
    f"root.analytics.{PRIORITY}": "[user=ann max_priority=1 default_priority=0]",
    f"root.etl.hourly.{PRIORITY}": "[user=ann max_priority=2] [user=ann,bob max_priority=1 default_priority=0]",
    "root.legacy.acl_submit_reservations": "ann",
    "root.etl.user-settings.ann.weight": "2",
    "user.ann.max-parallel-apps": "5",
    "root.etl.auto-queue-creation-v2.enabled": "false",
    f"root.*.auto-queue-creation-v2.leaf-template.{SUBMIT}": "ann",
    "queue-mappings": "u:ann:root.ml,u:anna:root.etl.nightly",
}
QUEUES_YAML = """\
partitions:
  - name: default
    placementrules:
      - {name: fixed, value: root.open, filter: {type: allow, users: [ann]}}
      # For the team.
      - {name: fixed, value: root.team, filter: {type: allow, users: [ann, bob]}}
      - {name: provided, filter: {type: deny, users: [ann]}}
    queues:
      - name: root
        adminacl: ann
        queues:
          - name: open
            submitacl: "*"
          - name: team
            submitacl: ann,bob devs  # Reviewed each year.
            limits:
              - {users: [ann], maxapplications: 2}
              - {users: [bob], maxapplications: 3}
          - name: odd
            submitacl: ann,*
          - name: closed
"""


def checked(kind, version, data):
    scheduler = scheduler_for(kind, version)
    return CheckedConfig(scheduler, scheduler.read(data), Environment())


def yarn(more=None):
    return checked("yarn", "3.4.2", scheduler_xml(SETTINGS | (more or {})))


def yunikorn(text=QUEUES_YAML):
    return checked("yunikorn", "1.8.0", text.encode())


def with_rules(*rules):
    top = {"name": "default", "placementrules": rules, "queues": [{"name": "root", "submitacl": "*"}]}
    return yunikorn(json.dumps({"partitions": [top]}))


def value(outcome, queue, key):
    return outcome.document.value(Address(next(iter(outcome.document.queues)).partition, queue, key))


def written(outcome):
    return {(each.queue, each.key): each.new for each in outcome.changed}


def said(remarks, queue=None):
    return " ".join(remark.text for remark in remarks if (queue in remark.queues if queue else not remark.queues))
