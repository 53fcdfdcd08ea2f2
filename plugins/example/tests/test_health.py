from pathlib import Path

import pytest

from healthkit.testing import assert_case, load_cases


@pytest.mark.parametrize("case", load_cases(Path(__file__).parent), ids=str)
def test_health(case):
    assert_case(case)
