import pytest
from pydantic import ValidationError

from core.domain.writes import Decision
from core.store.actions import Result
from core.tools.declare import Outcome, Plan


def test_a_value_comes_back_as_it_was():
    plan = Plan(tool="edit_files", arguments={"text": "é\0🐛"}, title="", risk=2, also=("a",), pins={"had": [10**30]})
    assert Plan.read(plan.json()) == plan


def test_what_could_not_be_read_back_is_refused_before_it_is_stored():
    with pytest.raises(ValidationError, match="url"):
        Result(Outcome(url=None)).json()


def test_a_rating_that_is_not_a_number_is_kept_as_none():
    assert Decision.read(Decision("ask", "It is odd.", risk=float("nan")).json()).risk is None
