"""Steps with requests."""

from queueadmin.requests.actions.adjust import Adjustment, adjust
from queueadmin.requests.actions.ask import Wish, ask
from queueadmin.requests.actions.start import start_request
from queueadmin.requests.following import follow
from queueadmin.requests.models import Request
from tests.shortcuts import run


def asked(prod, by="viewer", **terms):
    """By default 100 of the cluster's 1,024 GB, which root.analytics gives."""
    wish = {"kind": "capacity", "queue": "root.ml", "amount": "102.4 GB", "reason": "Training"} | terms
    return ask(prod.cluster_id, Wish(**wish), by=prod.people[by])


def adjusted(prod, request, by="operator", **terms):
    return adjust(request.pk, Adjustment("It fits better", **terms), by=prod.people[by])


def followed(request):
    follow(request.pk)
    return Request.objects.get(pk=request.pk)


def started(prod, request, by="operator"):
    request = start_request(request.pk, by=prod.people[by])
    if rollout := request.change.rollouts.first():
        run(rollout)
    return followed(request)
