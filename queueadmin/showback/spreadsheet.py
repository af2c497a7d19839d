"""Showback as CSV. It has no row for the total, so that a column can be added up."""

from queueadmin.audit.export import csv_lines, csv_start
from queueadmin.showback.prices import ZERO, unit_of
from queueadmin.showback.report import Showback, ShowbackRow


def as_csv(report: Showback) -> bytes:
    header = _cells(report, ShowbackRow(name="", used={}))
    return csv_start(header) + csv_lines(_cells(report, row).values() for row in report.rows)


def _cells(report: Showback, row: ShowbackRow) -> dict[str, object]:
    cells: dict[str, object] = {report.by: row.name}
    if report.by == "queue":
        cells |= {"partition": row.partition, "owner": row.owner, "removed": "yes" if row.removed else "no"}
    elif report.by == "owner":
        cells["queues"] = tuple(row.queues)
    kinds = {"used": (row.used, row.used_cost), "guaranteed": (row.guaranteed, row.guaranteed_cost)}
    for kind in ("used",) if report.by == "user" else kinds:
        hours, cost = kinds[kind]
        cells |= {f"{kind} {unit_of(name)}s": hours.get(name, ZERO) for name in report.resources}
        cells |= {f"{kind} cost": cost} if report.prices else {}
    cells |= {"currency": report.prices.currency} if report.prices else {}
    return cells | {
        "from": report.start.isoformat(timespec="seconds"),
        "until": report.end.isoformat(timespec="seconds"),
        "hours not recorded": f"{report.gap_seconds / 3600:.2f}",
    }
