"""A line of the pinned list may never go or change. The stored record is pinned in sync/, beside its format."""

import pytest

from tests.documents import ROOT
from tests.surface import surface

PINNED = set((ROOT / "tests" / "stored" / "public-surface.txt").read_text().splitlines())


@pytest.fixture(scope="module")
def current():
    return set(surface())


def test_all_that_was_released_is_still_there(current):
    assert sorted(PINNED - current) == []


def test_nothing_becomes_public_by_accident(current):
    assert sorted(current - PINNED) == [], "if these are meant to work for ever, add them to public-surface.txt"
