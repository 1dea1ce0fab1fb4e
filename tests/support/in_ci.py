"""Parts a test's cases between CI and `make long`."""

import pytest


def only_in_ci(values, *chosen):
    """Each value as a case, of which CI runs only the chosen ones."""
    assert set(chosen) <= set(values)
    return [pytest.param(value, marks=() if value in chosen else pytest.mark.long) for value in values]
