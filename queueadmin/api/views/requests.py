"""A person's queues, and requests for capacity, access and new queues."""

from django.db.models import QuerySet
from django_filters import rest_framework as filters

from queueadmin.api.serializers import requests as serializers
from queueadmin.api.views.base import ListView, View, endpoint
from queueadmin.clusters.names import cluster_named
from queueadmin.requests.actions.adjust import Adjustment, adjust
from queueadmin.requests.actions.ask import Wish, ask, require_may_ask
from queueadmin.requests.actions.close import decline_request, withdraw_request
from queueadmin.requests.actions.start import start_request
from queueadmin.requests.models import Request, Stage
from queueadmin.requests.overview import MyQueue, my_clusters
from queueadmin.requests.progress import progress_of
from queueadmin.requests.queries import find_request, visible_requests


class MyQueues(View):
    pagination_class = None

    @endpoint(serializers.MyQueueOut, many=True)
    def get(self) -> list[MyQueue]:
        """List the queues that you own or in which your jobs ran, with their last 30 days in plain words."""
        return [queue for each in my_clusters(self.user) for queue in each.queues]


class RequestFilter(filters.FilterSet):  # type: ignore[misc]
    cluster = filters.CharFilter(method="by_cluster")
    requester = filters.CharFilter("requester__username")
    stage = filters.MultipleChoiceFilter(choices=Stage.choices, distinct=False)

    def by_cluster(self, requests: QuerySet[Request], _: str, name: str) -> QuerySet[Request]:
        return requests.filter(cluster=cluster_named(name))


class Requests(ListView):
    """List the requests on all clusters on which you have a role."""

    serializer_class = serializers.QueueRequestOut
    filter_backends = (filters.DjangoFilterBackend,)
    filterset_class = RequestFilter
    queryset = Request.objects.none()

    def get_queryset(self) -> QuerySet[Request]:
        return visible_requests(self.user)


class Ask(View):
    @endpoint(serializers.QueueRequestDetailOut, body=serializers.WishIn, status=201)
    def post(self, name: str) -> Request:
        """Ask for capacity, for access or for a new queue. One that gives no valid change goes to an operator."""
        cluster = self.cluster()
        require_may_ask(self.user, cluster)
        return ask(cluster.pk, Wish(**self.body), by=self.user)


class _RequestView(View):
    def asked(self) -> Request:
        return find_request(self.user, self.kwargs["pk"])


class OneRequest(_RequestView):
    @endpoint(serializers.QueueRequestDetailOut)
    def get(self, pk: int) -> Request:
        """Get a request, with where it stands and what it changes."""
        asked = self.asked()
        asked.stage, asked.status = progress_of(asked)
        return asked


class Adjust(_RequestView):
    @endpoint(serializers.QueueRequestDetailOut, body=serializers.AdjustmentIn)
    def post(self, pk: int) -> Request:
        """Adjust a request, and work out its change again. What you leave out stays as it is."""
        return adjust(self.asked().pk, Adjustment(**self.body), by=self.user)


class Decline(_RequestView):
    @endpoint(serializers.QueueRequestDetailOut, body=serializers.DeclineIn)
    def post(self, pk: int) -> Request:
        """Decline a request, and withdraw its change."""
        return decline_request(self.asked().pk, by=self.user, **self.body)


class Withdraw(_RequestView):
    @endpoint(serializers.QueueRequestDetailOut)
    def post(self, pk: int) -> Request:
        """Withdraw your own request, and its change."""
        return withdraw_request(self.asked().pk, by=self.user)


class Start(_RequestView):
    @endpoint(serializers.QueueRequestDetailOut, body=serializers.StartRequestIn)
    def post(self, pk: int) -> Request:
        """Schedule an approved request for its start, or roll it out if that time has come."""
        return start_request(self.asked().pk, by=self.user, **self.body)
