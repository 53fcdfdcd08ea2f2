import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_outside_configuration(monkeypatch):
    """No test may reach the developer's cluster or pick up their checks."""
    monkeypatch.setenv("KUBECONFIG", os.devnull)
    for name in ("KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT", "HEALTHKIT_CUSTOMIZATIONS"):
        monkeypatch.delenv(name, raising=False)
