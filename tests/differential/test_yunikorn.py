import pytest

from tests.differential.yunikorn import compare
from tests.real.needs import need


@pytest.mark.real
def test_predictions_agree_with_the_real_core():
    need("go")
    tried, misses = compare(range(120))
    assert misses == []
    measures = ("start", "update", "values", "checksum", "placement", "read back", "stale properties", "plan", "repair")
    assert all(tried[measure] for measure in measures)
    assert tried["not checked"] < 5
