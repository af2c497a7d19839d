"""The chart in a queue's History panel."""

from typing import Any

from queueadmin.core import units
from queueadmin.core.document import QueueId
from queueadmin.core.workloads.figures import ALL
from queueadmin.web.forms.period import PeriodForm
from queueadmin.web.usage.charts import QueueCharts
from queueadmin.web.workspace import Workspace
from queueadmin.workloads.usage.history import QueueHistory

SPANS = 200
PERIODS = {"day": "Day", "week": "Week", "month": "Month", "year": "Year"}


def panel_chart(workspace: Workspace, queue: QueueId) -> dict[str, Any]:
    period = PeriodForm(workspace.query).chosen()
    history = QueueHistory(workspace.cluster, queue, period, units.MEMORY, workspace.label or ALL, SPANS)
    return {
        "chart": QueueCharts(history).use(),
        "period": period,
        "periods": PERIODS,
        "usage_link": workspace.link("queue-usage", queue=queue.path, **period.query),
    }
