import json
from pathlib import Path

import pytest

from tests.yarn.texts import TWO_QUEUES, xml


@pytest.fixture(autouse=True)
def mapped(run):
    closed = {"root.acl_submit_applications": " ", "root.acl_administer_queue": " "}
    rules = {"queue-mappings": "g:data:etl", "root.etl.acl_submit_applications": " data"}
    Path("mapped.xml").write_bytes(xml(TWO_QUEUES | closed | rules))
    Path("site.xml").write_bytes(xml({"/yarn.acl.enable": "true"}))


def test_an_accepted_application_shows_the_rule_and_the_acl(run):
    result = run("place", "mapped.xml", "--site", "site.xml", "--user", "user1", "--group", "data")
    assert result.exit_code == 0
    assert result.stdout.startswith("Accepted: root.etl")
    assert "g:data:etl" in result.stdout
    assert "ACL:" in result.stdout


def test_without_groups_the_user_has_none_and_a_note_says_so(run):
    result = run("place", "mapped.xml", "--site", "site.xml", "--user", "user1", "--queue", "etl", "--json")
    answer = json.loads(result.stdout)
    assert (result.exit_code, answer["accepted"]) == (1, False)
    assert "in no group" in answer["caveats"][-1]
