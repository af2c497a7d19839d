import msgspec
import pytest

from queueadmin.connectors.yarn_rest import responses
from queueadmin.connectors.yarn_rest.queues import live_queues


@pytest.mark.parametrize(("per_user", "named"), [(1024, True), (2048, False), (0, False)])
def test_the_limit_on_one_users_masters_is_named_where_it_is_the_lower(per_user, named):
    usage = {"amUsed": {"memory": 1024}, "amLimit": {"memory": 2048}, "userAmLimit": {"memory": per_user}}
    leaf = {
        "queueName": "a",
        "maxApplications": 10,
        "numPendingApplications": 3,
        "resources": {"resourceUsagesByPartition": [usage]},
    }
    _, queue = live_queues(msgspec.convert({"queueName": "root", "queues": {"queue": [leaf]}}, responses.Queue))
    assert "Masters use 1 GB of the 2 GB" in queue.backlog[0]
    assert any("may use only 1 GB" in line and "user limit factor" in line for line in queue.backlog) is named


def backlog_of_leaf(leaf, parent=(), root=()):
    leaf = {"queueName": "a", "maxApplications": 10, **leaf}
    parent = {"queueName": "team", "queues": {"queue": [leaf]}, **dict(parent)}
    top = {"queueName": "root", "queues": {"queue": [parent]}, **dict(root)}
    return " ".join(live_queues(msgspec.convert(top, responses.Queue))[-1].backlog)


def sized(used, ceiling, pending=0):
    usage = {"used": {"memory": used * 1024}, "pending": {"memory": pending * 1024}}
    capacity = {"effectiveMaxResource": {"memory": ceiling * 1024}}
    return {
        "resources": {"resourceUsagesByPartition": [usage]},
        "capacities": {"queueCapacitiesByPartition": [capacity]},
    }


@pytest.mark.parametrize(
    ("own", "above", "named"),
    [(1, 9, "of root.team.a, which is 1"), (9, 1, "of root.team, which"), (9, 9, "their user")],
)
def test_applications_that_may_not_run_name_the_parallel_limit(own, above, named):
    leaf = {"numApplications": 3, "numActiveApplications": 1, "maxParallelApps": own, **sized(1, 8, pending=2)}
    told = backlog_of_leaf(leaf, {"maxParallelApps": above})
    assert told.startswith("2 applications wait")
    assert named in told
    assert "of its ceiling" not in told


def test_a_leaf_below_something_full_does_not_read_as_if_it_had_room():
    leaf = sized(1, 8, pending=2)
    assert backlog_of_leaf(leaf, sized(4, 8)).endswith("uses 1 GB of its ceiling of 8 GB.")
    assert backlog_of_leaf(leaf, sized(8, 8)).endswith("uses 1 GB. root.team above it is full: it uses 8 GB of 8 GB.")
    assert "The cluster is full" in backlog_of_leaf(leaf, sized(8, 8), {"capacities": sized(0, 8)["capacities"]})
