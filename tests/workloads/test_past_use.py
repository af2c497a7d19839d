from queueadmin.changes.review.report import change_report
from tests.shortcuts import move
from tests.workloads.usage.workload import DAY, HOUR, job, midnight, store


def below_use(change):
    change.refresh_from_db()
    return {each.queue: each for each in change_report(change).new_warnings if each.code == "below-use"}


def night(prod, days_ago, gb):
    start = midnight(days_ago)
    store(prod.cluster, [job("root.ml", start + HOUR, 2 * HOUR, gb, user="owl")], start, start + DAY / 4)


def test_a_queue_that_works_at_night_does_not_look_free(prod, editor):
    change = prod.submitted(move(10, "ml", "etl"))
    effects = change_report(change).effects
    night(prod, 9, 500)
    assert below_use(change) == {}
    night(prod, 3, 180)
    first = below_use(change)["root.ml"]
    assert first.message.startswith("root.ml used up to 180 GB in the last 7 days and would be guaranteed 102.4 GB.")
    night(prod, 2, 190)
    second = below_use(change)["root.ml"]
    assert "190 GB" in second.message
    assert (second.fingerprint, change_report(change).effects) == (first.fingerprint, effects)
    page = editor.get("/clusters/prod/?queue=root.ml&panel=reshape").content.decode()
    assert "owl: 3 submitted" in page
    assert "It used up to 500\N{NO-BREAK SPACE}GB." in page
