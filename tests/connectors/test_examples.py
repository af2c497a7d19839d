from pathlib import Path

import pytest

from queueadmin.clusters import inventory

EXAMPLES = Path(__file__).parents[2] / "examples"
FILES = [EXAMPLES / "clusters.toml", *sorted((EXAMPLES / "clusters").glob("*.toml"))]


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.name)
def test_an_example_loads(file, settings):
    settings.CLUSTER_FILES, settings.OPTIONAL_CLUSTER_FILES = [file], []
    assert inventory.load()
