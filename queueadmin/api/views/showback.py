"""Showback, prices, the queues' metrics, and the download of a recording."""

from typing import Any

from django.http import FileResponse, HttpResponse, HttpResponseBase
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from rest_framework.request import Request

from queueadmin.api.serializers.period import period_in
from queueadmin.api.serializers.showback import PricesIn, PricesOut, RecordingQuery, ShowbackOut, ShowbackQuery
from queueadmin.api.views.base import View, endpoint
from queueadmin.audit.export import FORMATS
from queueadmin.clusters.history.download import attachment
from queueadmin.showback.actions.download_recording import download_recording
from queueadmin.showback.actions.set_prices import set_prices
from queueadmin.showback.metrics import QueueMetrics
from queueadmin.showback.nodes_file import nodes_file
from queueadmin.showback.prices import PriceList, prices_of
from queueadmin.showback.report import Showback, showback
from queueadmin.showback.site_file import site_file
from queueadmin.showback.spreadsheet import as_csv

NO_PRICES = PriceList("", {})


class Report(View):
    @endpoint(ShowbackOut, query=ShowbackQuery)
    def get(self, name: str) -> Showback:
        """List resource-hours and costs by queue, owner or user. The default period is the last 30 days."""
        cluster = self.cluster()
        return showback(cluster, period_in(self.query, cluster, "month"), self.query["by"])


class Prices(View):
    @endpoint(PricesOut)
    def get(self, name: str) -> PriceList:
        """Get the cluster's prices."""
        return prices_of(self.cluster()) or NO_PRICES

    @endpoint(PricesOut, body=PricesIn)
    def put(self, name: str) -> PriceList:
        """Replace the cluster's prices. They apply to past periods too."""
        return set_prices(self.cluster().pk, **self.body, by=self.user) or NO_PRICES


class FileView(View):
    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """It has one format, whatever the client says that it accepts."""
        return super().perform_content_negotiation(request, force=True)


class Spreadsheet(FileView):
    @endpoint(query=ShowbackQuery, responses={(200, "text/csv"): str})
    def get(self, name: str) -> HttpResponseBase:
        """Download the showback as CSV."""
        cluster, by = self.cluster(), self.query["by"]
        period = period_in(self.query, cluster, "month")
        filename = f"{cluster}-by-{by}-{period.first_day}-to-{period.last_day}.csv"
        return attachment(as_csv(showback(cluster, period, by)), filename, FORMATS["csv"].media_type)


class Metrics(FileView):
    @endpoint(responses={(200, "text/plain"): str})
    def get(self, name: str) -> HttpResponseBase:
        """Get the queues' figures as Prometheus metrics."""
        return HttpResponse(generate_latest(QueueMetrics(self.cluster())), CONTENT_TYPE_PLAIN_0_0_4)


class Recording(FileView):
    @endpoint(query=RecordingQuery, responses={(200, "application/gzip"): bytes})
    def get(self, name: str) -> FileResponse:
        """Download the applications of a period, for `explain` and `replay`. This is recorded as an event."""
        cluster = self.cluster()
        period = period_in(self.query, cluster)
        file = download_recording(cluster, period, by=self.user, replace_users=self.query["replace_users"])
        return FileResponse(file, as_attachment=True, filename="recording.jsonl.gz")


class RecordingNodes(FileView):
    @endpoint(responses={(200, "application/octet-stream"): bytes})
    def get(self, name: str) -> HttpResponseBase:
        """Download the nodes, in the form that the commands read with `--nodes`."""
        return attachment(nodes_file(self.cluster()), "nodes.json")


class RecordingSite(FileView):
    @endpoint(responses={(200, "application/octet-stream"): bytes})
    def get(self, name: str) -> HttpResponseBase:
        """Download the site settings that the server keeps, in the form that the commands read with `--site`."""
        cluster = self.cluster()
        return attachment(site_file(cluster), cluster.scheduler.site_filename)
