import pytest
from kubernetes import client

from healthkit import Evaluator, Status, Verdict
from healthkit.sync import Observation, Outcome, gate, plan

HEALTHY = Verdict(Status.HEALTHY)


def config_map(version=None):
    return client.V1ConfigMap(metadata=client.V1ObjectMeta(name="settings", resource_version=version))


@pytest.mark.parametrize(("read", "outcome"), [("6", Outcome.WAIT), ("7", Outcome.PASS)])
def test_the_gate_reads_the_clients_models(read, outcome):
    live = config_map(read)
    seen = Observation(live, Evaluator().evaluate(live), applied=config_map("7"), manifest=config_map())
    (ruling,) = gate([seen]).rulings
    assert (ruling.outcome, ruling.object.kind, ruling.object.name) == (outcome, "ConfigMap", "settings")


def test_one_model_is_one_manifest():
    assert [task.object.name for wave in plan(config_map()).waves for task in wave.tasks] == ["settings"]


def test_a_status_given_as_text_counts():
    assert gate([Verdict("Healthy")]).outcome is Outcome.PASS


@pytest.mark.parametrize(
    ("mistake", "advice"),
    [
        (lambda: Observation(None, HEALTHY), "last known state"),
        (lambda: Observation(HEALTHY, {}), "and then its Verdict"),
        (lambda: Observation({}, HEALTHY, config_map()), "applied="),
        (lambda: gate([config_map()]), "Verdicts or Observations"),
    ],
)
def test_a_wrong_argument_is_told_what_was_wanted(mistake, advice):
    with pytest.raises(TypeError, match=advice):
        mistake()
