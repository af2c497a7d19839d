import re
from pathlib import Path

from tests.api.test_every_route import routes

PROJECT = Path(__file__).parents[2]


def test_the_manual_names_every_route():
    manual = re.sub(r"\b(NAME|ID|STEP|USER|N|M)/", "*/", "".join(map(Path.read_text, (PROJECT / "docs").glob("*.md"))))
    listed = [re.sub(r"<[^>]+>", "*", route.removeprefix("api/v1/")) for route in routes() if route.startswith("api/")]
    assert [
        route for route in listed if not any(f"{each}`" in manual for each in (route, route.removeprefix("clusters/")))
    ] == []


def test_links_between_pages_lead_somewhere():
    pages = [PROJECT / "README.md", *(PROJECT / "docs").glob("*.md")]
    links = [(page, link) for page in pages for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
