"""Each block that is not a shell's goes through the code that reads its format."""

import json
import tomllib

import pytest
from click.testing import CliRunner

from queueadmin.cli.main import main
from queueadmin.clusters import inventory
from queueadmin.notifications import channels
from tests.docs.pages import FILES, PAGES, PROJECT, SHELL, blocks_of
from tests.shortcuts import clusters_toml

CONNECTOR = {"type": "yarn-file", "url": "http://rm.example.com", "file": "/queues.xml", "refresh_command": ["yarn"]}
RUN_BY = {
    ("verify-audit.md", "python"): "tests/audit/test_export.py",
    ("git-hooks.md", "yaml"): "tests/docs/test_git_hooks.py",
}


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def whole(connector):
    """A page may show only the keys that it is about."""
    if "type" in connector:
        return connector
    return {key: value for key, value in CONNECTOR.items() if key != "url" or "hosts" not in connector} | connector


def clusters(file, settings):
    shown = tomllib.loads(file.read_text())
    entries = shown.get("clusters") or {"prod": {"connector": shown}}
    if not all("scheduler" in entry for entry in entries.values()):
        tables = {name: ("yarn:3.4.2", whole(entry["connector"])) for name, entry in entries.items()}
        file.write_text(clusters_toml(tables))
    settings.CLUSTER_FILES = [file]
    assert inventory.load().keys() == entries.keys()


def notifications(file, settings):
    settings.NOTIFICATIONS_FILE = file
    setup = channels.setup()
    assert (setup.problem, bool(setup.channels)) == ("", True)


def config(file, settings):
    assert json.loads(run("check", file, "--json").stdout)["findings"] == []


def nodes(file, settings):
    done = run("check", FILES / "capacity-scheduler.xml", "--nodes", file)
    assert done.exit_code == 0, done.output


def doctors_report(file, settings):
    def keys(value):
        if isinstance(value, list):
            return keys(value[0])
        return {key: keys(inner) for key, inner in value.items()} if isinstance(value, dict) else type(value)

    settings.CLUSTER_FILES = [file.with_name("clusters.toml")]
    settings.CLUSTER_FILES[0].write_text(clusters_toml({"prod": ("yarn:3.4.2", {"type": "simulated"})}))
    assert keys(json.loads(file.read_text())) == keys(json.loads(run("doctor", "--json").stdout))


def house_rules(file, settings):
    result = run("check", PROJECT / "examples/files/capacity-scheduler.xml", "--rules", file, "--json")
    assert {each["code"] for each in json.loads(result.stdout)["findings"]} >= {"house-rule"}


READERS = {
    ("house-rules.md", "toml"): house_rules,
    ("test-connection.md", "json"): doctors_report,
    ("file-commands.md", "json"): nodes,
    ("notifications.md", "toml"): notifications,
    "toml": clusters,
    "xml": config,
}


@pytest.mark.parametrize(
    "block", [block for path in PAGES.values() for block in blocks_of(path) if block.language not in SHELL], ids=str
)
def test_a_block_is_read_by_the_product(block, settings, tmp_path):
    if test := RUN_BY.get((block.page, block.language)):
        assert block.page in (PROJECT / test).read_text()
        return
    reader = READERS.get((block.page, block.language)) or READERS.get(block.language)
    assert reader, f"Nothing runs {block}. Give it a reader, or put <!-- not run: WHY --> before it."
    settings.HOME, settings.OPTIONAL_CLUSTER_FILES = tmp_path, []
    file = tmp_path / f"example.{block.language}"
    file.write_text(block.text, encoding="utf-8")
    reader(file, settings)
