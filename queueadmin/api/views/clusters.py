"""Clusters, their live config, and what was last observed on them."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter

from queueadmin.api.serializers import clusters as serializers
from queueadmin.api.serializers.changes import ChangeDetailOut, ProposalIn
from queueadmin.api.views.base import ListView, View, endpoint
from queueadmin.changes.actions.propose import propose
from queueadmin.changes.models import Change
from queueadmin.clusters.actions.upload import upload_cluster
from queueadmin.clusters.history.queries import live_revision
from queueadmin.clusters.models import Cluster
from queueadmin.clusters.permissions import visible_clusters
from queueadmin.core.scheduler import Scheduler
from queueadmin.refusals import Refusal
from queueadmin.rollouts.cluster_overview import fleet, running
from queueadmin.workloads.now import recorders

ETAG = OpenApiParameter("ETag", str, OpenApiParameter.HEADER, description="The checksum, in quotes.", response=[200])
IF_MATCH = OpenApiParameter("If-Match", str, OpenApiParameter.HEADER, True, "The checksum of the config you edited.")


class PreconditionRequired(Refusal):
    status = 428


class Clusters(ListView):
    """List the clusters on which you have a role."""

    serializer_class = serializers.ClusterOut

    def get_queryset(self) -> QuerySet[Cluster]:
        return visible_clusters(self.user).select_related("live", "verified", "observation")

    @endpoint(serializers.ClusterOut, body=serializers.UploadIn, status=201)
    def post(self) -> Cluster:
        """Create an offline cluster from a file."""
        return upload_cluster(by=self.user, **self.body)


class Fleet(ListView):
    """List the clusters, each with counts of the changes and drift that need attention."""

    serializer_class = serializers.FleetOut

    def get_queryset(self) -> QuerySet[Cluster]:
        return fleet(self.user)

    def paginate_queryset(self, queryset: Any) -> list[Any]:
        page = list(super().paginate_queryset(queryset) or ())
        rollouts, recorded = running(page), recorders(page)
        for cluster in page:
            cluster.unfinished = rollouts.get(cluster.pk, [])
            recorder = recorded.get(cluster.pk)
            cluster.last_poll = recorder if recorder and not recorder.overdue else None
        return page


class OneCluster(View):
    @endpoint(serializers.ClusterOut)
    def get(self, name: str) -> Cluster:
        """Get a cluster's status and live revision."""
        return self.cluster()


class Config(View):
    @endpoint(serializers.LiveConfigOut, headers=(ETAG,))
    def get(self, name: str) -> dict[str, Any]:
        """Get the live config."""
        cluster = self.cluster()
        live = live_revision(cluster)
        content = cluster.text(live.checksum)
        self.headers["ETag"] = f'"{live.checksum}"'
        return {"revision": live.number, "checksum": live.checksum, "content": content}

    @endpoint(ChangeDetailOut, body=ProposalIn, headers=(IF_MATCH,), status=202)
    def put(self, name: str) -> Change:
        """Propose a new config. This opens a change for review, and does not write to the cluster."""
        cluster = self.cluster()
        # Proxies that compress responses make ETags weak.
        based_on = self.request.headers.get("If-Match", "").strip().removeprefix("W/").strip('"').lower()
        if based_on in ("", "*"):
            raise PreconditionRequired("Send If-Match with the checksum of the config that you edited.")
        return propose(cluster.pk, by=self.user, based_on=based_on, **self.body)


class Nodes(View):
    @endpoint(serializers.NodesOut)
    def get(self, name: str) -> dict[str, Any]:
        """Get the cluster's nodes, as last observed."""
        observed = self.cluster().observed
        return {"observed_at": observed.at, "nodes": observed.snapshot.nodes if observed.snapshot else ()}


class Applications(View):
    @endpoint(serializers.ApplicationsOut)
    def get(self, name: str) -> dict[str, Any]:
        """Get the unfinished applications and some that finished recently, as last observed."""
        observed = self.cluster().observed
        return {"observed_at": observed.at, "applications": observed.snapshot.applications if observed.snapshot else ()}


class Catalogue(View):
    @endpoint(serializers.CatalogueOut)
    def get(self, name: str) -> Scheduler[Any]:
        """Get the settings that the cluster's scheduler has, and the file formats that it can export."""
        return self.cluster().scheduler
