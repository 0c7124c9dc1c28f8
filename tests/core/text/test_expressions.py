"""Regular expressions from a repository's files cannot use up the memory."""

import pytest

from core.text.expressions import BadExpression, compiled, occurs_in


@pytest.mark.parametrize("expression", ["(?x)(a{1 0 0}){1 0 1}", "(?ix:a)", "(?R)a", "((?1)a)", "(?P<n>(?&n)a)"])
def test_free_spacing_and_recursion_are_refused(expression):
    with pytest.raises(BadExpression):
        compiled(expression)


@pytest.mark.parametrize("expression", [r"\(?1x", "(?i)1X", "(?P<x>1)(?:x)", "(?<!x)1(?=x)"])
def test_what_only_looks_like_them_is_taken(expression):
    assert occurs_in(expression, "1x")
