import json
from pathlib import Path

from tests.yarn.texts import TWO_QUEUES, xml


def test_a_config_goes_to_another_shape_and_back(run):
    assert run("convert", "good.xml", "--to", "properties", "-o", "queues.txt").exit_code == 0
    assert Path("queues.txt").read_text().splitlines()[0] == "yarn.scheduler.capacity.root.queues=etl,adhoc"
    assert run("convert", "queues.txt").stdout_bytes.endswith(xml(TWO_QUEUES))


def test_json_names_both_shapes(run):
    answer = json.loads(run("convert", "good.xml", "--to", "emr", "--json").stdout)
    assert (answer["from"], answer["to"]) == ("xml", "emr")
    assert json.loads(answer["content"])[0]["Classification"] == "capacity-scheduler"
