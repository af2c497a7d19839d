"""Previewing an edit of many queues, and removing a person from every cluster."""

from django.shortcuts import get_object_or_404

from queueadmin.api.serializers import bulk as serializers
from queueadmin.api.views.base import View, endpoint
from queueadmin.changes.actions.remove_person import Removed, remove_everywhere
from queueadmin.changes.bulk.person import Removal, removals
from queueadmin.changes.bulk.preview import BulkPreview, preview_bulk
from queueadmin.clusters.analysis.checks import check_config
from queueadmin.clusters.history.queries import live_revision
from queueadmin.clusters.models import Role
from queueadmin.clusters.permissions import require_role
from queueadmin.clusters.uploads import refusing_bad_input


class Preview(View):
    @endpoint(serializers.BulkPreviewOut, body=serializers.BulkPreviewIn)
    def post(self, name: str) -> BulkPreview:
        """Preview an operation on many queues. Nothing is saved."""
        cluster = self.cluster()
        require_role(self.user, Role.EDITOR, cluster)
        change = get_object_or_404(cluster.changes, pk=self.body["change"]) if self.body["change"] else None
        with refusing_bad_input():
            start = check_config(cluster, (change.version if change else live_revision(cluster)).checksum)
        return preview_bulk(cluster, change, start, self.body["edit"])


class PersonRemoval(View):
    pagination_class = None

    @endpoint(serializers.RemovalOut, many=True, query=serializers.PersonIn)
    def get(self) -> list[Removal]:
        """Preview the removal of a user from each cluster on which you have a role."""
        return removals(self.query["user"], by=self.user)

    @endpoint(serializers.RemovedOut, many=True, body=serializers.RemovalRequestIn)
    def post(self) -> list[Removed]:
        """Submit one change for each cluster that names the user. Check each result's `problem`."""
        body = self.body
        return remove_everywhere(body["user"], by=self.user, reason=body["reason"], seen=body["clusters"])
