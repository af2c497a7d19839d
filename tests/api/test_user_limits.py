"""What a script can learn of one user's limits, and do about them."""

import pytest

from queueadmin.clusters.actions.upload import upload_cluster
from queueadmin.core.units import GB, MB
from tests.shortcuts import CONFIG

YUNIKORN = b"""partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: spark
            resources: {max: {memory: 100Gi}}
            limits: [{limit: each, users: ["*"], maxresources: {memory: 40Gi, vcore: 10}, maxapplications: 3}]
"""


@pytest.fixture
def notes(api):
    def notes(cluster, queue, **which):
        queues = api("admin").get(f"/api/v1/clusters/{cluster}/queues/", which).json()["queues"]
        return next(each for each in queues if each["queue"] == queue)["shares"][""]["notes"]

    return notes


def test_a_limit_is_in_bytes_only_where_the_size_of_the_cluster_is_known(prod, people, notes):
    upload_cluster("paper", CONFIG, by=people["admin"])
    sized, unsized = (notes(name, "root.ml")["One user, alone"] for name in ("prod", "paper"))
    assert (unsized["resources"], 0 < unsized["amount"] < 1) == ({}, True)
    assert (
        sized["resources"]["memory"] == sized["amount"] == pytest.approx(unsized["amount"] * 1024 * GB, abs=1024 * MB)
    )


def test_a_script_applies_the_fix_of_an_overridden_limit_and_reads_what_a_user_gains(people, api, notes):
    upload_cluster("k8s", YUNIKORN, by=people["admin"])
    client, live = api("admin"), notes("k8s", "root.spark")
    assert live["One user"]["resources"] == {"memory": 40 * GB, "vcore": 10_000}
    assert (live["One user, applications"]["amount"], live["One user, applications"]["resources"]) == (3, {})
    change = client.post("/api/v1/clusters/k8s/changes/", {}, format="json").json()["id"]
    edit = {"op": "set", "queue": "spark", "key": "resources.max.memory", "value": "200Gi"}
    (finding,) = client.post(f"/api/v1/changes/{change}/edits/", {"edits": [edit]}, format="json").json()["findings"]
    assert (finding["code"], bool(finding["fix"])) == ("limit-overridden", True)
    fixed = client.post(f"/api/v1/changes/{change}/fix/", {"fingerprint": finding["fingerprint"]}, format="json")
    assert fixed.json()["findings"] == []
    assert notes("k8s", "root.spark", change=change)["One user"]["resources"] == {"memory": 200 * GB, "vcore": 10_000}
