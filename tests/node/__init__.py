"""The tests on a real kubelet, which scripts/test-node runs. See docs/test-cluster.md."""

import pytest

pytest.register_assert_rewrite(f"{__name__}.scene")
