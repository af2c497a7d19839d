"""Single sign-on and the API's docs, under the real content security policy."""

import pytest
from playwright.sync_api import expect

from tests.real.machine import free_port
from tests.real.oidc_provider import OidcProvider
from tests.real.server import Server
from tests.shortcuts import CONFIG

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def provider():
    with OidcProvider() as provider:
        yield provider


@pytest.fixture(scope="module")
def server(provider, tmp_path_factory):
    port = free_port()
    server = Server(tmp_path_factory.mktemp("home"), "--port", str(port))
    client_id, secret = provider.register(f"http://127.0.0.1:{port}")
    settings = {"ISSUER": provider.url, "CLIENT_ID": client_id, "CLIENT_SECRET": secret}
    server.environment |= {f"QUEUEADMIN_OIDC_{name}": value for name, value in settings.items()}
    server.environment["no_proxy"] = "127.0.0.1"
    server.add_user("admin", "--admin")
    with server:
        yield server


def test_a_group_is_given_a_role_and_its_member_comes_in_by_single_sign_on(provider, sign_in):
    admin = sign_in("admin")
    admin.upload("offline", CONFIG)
    admin.follow("Manage")
    groups = admin.page.locator("#groups")
    groups.get_by_role("textbox").fill("etl")
    groups.get_by_label("Editor").check()
    admin.follow("Add group")

    provider.set_person("1", preferred_username="user1", groups=["etl"])
    member = sign_in(None)
    # The mock's page takes its looks from the internet.
    member.page.route(lambda url: "//127.0.0.1:" not in url, lambda route: route.fulfill(body=""))
    member.expect_failed_requests()
    member.page.goto("/clusters/offline/people/")
    member.follow("Continue with single sign-on")
    member.page.locator("input[name=sub]").first.fill("1")
    member.follow("Authorize")
    member.sees("Editor through the group etl")

    member.follow("user1")
    member.fill({"Name": "laptop"})
    member.control("Create token").click()
    member.sees("Copy the token now")
    admin.follow("Accounts")
    admin.page.locator("summary", has_text="user1").click()
    admin.follow("Revoke")
    member.page.reload()
    member.sees("Revoked")


def test_the_api_can_be_browsed_and_tried_with_nothing_from_elsewhere(server, sign_in):
    page, asked = sign_in("admin").page, []
    page.on("request", lambda request: asked.append(request.url))
    page.goto("/api/v1/docs/")
    page.get_by_placeholder("Filter by tag").fill("tokens")  # Only the routes that are in view are drawn.
    route = page.locator(".opblock-post", has=page.locator('[data-path="/api/v1/tokens/"]'))
    route.locator(".opblock-summary-control").click()
    route.get_by_role("button", name="Try it out").click()
    route.locator("textarea").fill('{"name": "from the docs"}')
    route.get_by_role("button", name="Execute").click()
    expect(route.locator(".live-responses-table")).to_contain_text("qa_")
    assert [url for url in asked if not url.startswith((server.url, "data:"))] == []
