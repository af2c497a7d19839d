import fcntl
import gzip
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.person import YARN
from tests.browser.test_every_page import faults
from tests.real.server import Server

pytestmark = pytest.mark.real

USAGE = f"/clusters/{YARN}/usage/"


@pytest.fixture(scope="module")
def server(demo_home):
    with Server(demo_home, "--demo", "--demo-days", "3") as server:
        yield server


@pytest.fixture
def reader(sign_in, server):
    """An admin on the Usage tab, once the demo has its past."""
    admin = sign_in("admin")
    with (server.home / "demo" / "simulating.lock").open("rb") as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)
    admin.page.goto(USAGE)
    expect(admin.page.locator("#simulating")).to_have_count(0)
    return admin


def downloaded(person, control):
    with person.page.expect_download() as download:
        person.control(control).click()
    return Path(download.value.path()).read_bytes()


def test_an_admin_sets_prices_and_reads_the_costs(reader):
    page = reader.page
    reader.follow("Showback")
    reader.sees("were not recorded", "#gaps")
    page.locator("#prices summary").click()
    reader.type("Currency", "EUR")
    reader.type("Per GB-hour", "0,004")
    reader.expect_failed_requests()
    reader.control("Save prices").click()
    reader.sees("“0,004” is not a price for memory", "#prices")
    expect(reader.field("Currency")).to_have_value("EUR")
    reader.type("Per GB-hour", "0.004")
    reader.follow("Save prices")
    reader.sees("0.004 EUR per GB-hour. No price is set for vcore.", "#showback")
    assert faults(page) == []
    reader.follow("By owner")
    reader.sees("No owner", "#showback")
    reader.follow("By user")
    page.reload()
    reader.sees("nightly-etl", "#showback")
    assert b'"user","used GB-hours","used core-hours","used cost"' in downloaded(reader, "Download CSV")


def test_a_recording_is_downloaded_without_the_names_of_users(reader):
    reader.follow("Download")
    assert faults(reader.page) == []
    assert b"nightly-etl" in gzip.decompress(downloaded(reader, "Download the recording"))
    reader.page.get_by_label("Replace the names of users").check()
    text = gzip.decompress(downloaded(reader, "Download the recording"))
    assert b"user-1" in text
    assert b"nightly-etl" not in text
    assert b"memory_mb" in downloaded(reader, "the nodes")
    reader.expect_failed_requests()
    reader.page.goto(f"{USAGE}recording/?from=2020-01-01&to=2020-01-02")
    reader.follow("Download the recording")
    reader.sees("No application is on record for this period")
