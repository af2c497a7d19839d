from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from queueadmin.core import units
from queueadmin.core.document import BadEdit
from queueadmin.core.rebalance import apportion, read_amount, rebalance

AMOUNT = st.builds(lambda digits, places: Decimal(digits).scaleb(-places), st.integers(0, 5000), st.integers(0, 4))
AMOUNTS = st.dictionaries(st.sampled_from("abcdefgh"), AMOUNT, min_size=1)


@given(AMOUNT, AMOUNTS, st.integers(0, 4))
def test_parts_add_up_exactly_and_are_within_a_step_of_their_due(total, weights, places):
    parts = apportion(total, weights, places)
    assert sum(parts.values()) == total
    if whole := sum(weights.values()):
        assert all(abs(parts[key] - total * weights[key] / whole) < Decimal(1).scaleb(-places) for key in parts)


@given(AMOUNTS, AMOUNTS, AMOUNT, st.booleans(), st.sampled_from([0, 2]))
def test_rebalancing_sums_exactly_and_moves_only_the_donors_and_only_one_way(donors, locked, left, evenly, places):
    locked = {key.upper(): amount for key, amount in locked.items()}
    total = sum(locked.values()) + left
    result = rebalance(donors | locked, total, donors, evenly=evenly, places=places)
    assert sum(result.values()) == total
    assert locked.items() <= result.items()
    assert min(result.values()) >= 0
    gain = left - sum(donors.values())
    assert all((result[key] - donors[key]) * gain >= 0 for key in donors)


def test_evenly_takes_the_same_from_each_until_one_runs_out():
    amounts = {"a": Decimal(2), "b": Decimal(30), "c": Decimal(68), "new": Decimal(20)}
    assert rebalance(amounts, Decimal(100), "abc", evenly=True) == {"a": 0, "b": 21, "c": 59, "new": 20}


@pytest.mark.parametrize(("donors", "cause"), [("", "Unlock one"), ("b", "have 10, but 20 is needed")])
def test_too_little_to_take_from_is_refused(donors, cause):
    with pytest.raises(BadEdit, match=cause):
        rebalance({"a": Decimal(110), "b": Decimal(10)}, Decimal(100), donors)


@pytest.mark.parametrize(
    ("typed", "number", "unit"),
    [("12,5", "12.5", ""), (" 50 %", "50", "%"), ("3W", "3", "w"), (".5", "0.5", ""), ("2 TB", 2 * units.TB, "bytes")],
)
def test_amounts_are_read_as_people_type_them(typed, number, unit):
    assert read_amount(typed) == (Decimal(number), unit)


@pytest.mark.parametrize("typed", ["", "-5", "1,000", "1e3", "NaN", "%", "5 apples", "9" * 40])
def test_anything_else_is_refused_by_name(typed):
    with pytest.raises(BadEdit, match=f"“{typed}”"):
        read_amount(typed)
