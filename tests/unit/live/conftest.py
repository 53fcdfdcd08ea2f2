import pytest

from healthkit import Evaluator
from healthkit.live.judge import Judge
from tests.unit.live.fake_cluster import FakeClock, FakeCluster


@pytest.fixture
def cluster():
    return FakeCluster()


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def judge(cluster, clock):
    return Judge(Evaluator(), lambda: cluster, clock)
