"""What plugins say of kinds: how it is merged, validated and guarded."""

import pytest

from healthkit import Context, Evaluator, ObjectRef, UnreadableError
from healthkit.checks.evaluator import kinds_of, registry_of
from healthkit.checks.plugins import time_limit
from healthkit.model.errors import CheckWarning, PluginError
from healthkit.model.times import utc_now
from healthkit.sync import Observation, gate
from tests.unit.checks.support import WIDGET, install_plugin, resource, says, stale, write


@pytest.fixture
def declare(monkeypatch, tmp_path):
    def declare(*kinds, plugin="acme"):
        install_plugin(monkeypatch, tmp_path, plugin, f"@hookimpl\ndef healthkit_kinds(): return [{', '.join(kinds)}]")

    return declare


def test_each_field_comes_from_the_first_that_sets_it(declare):
    declare("Kind('acme.example.com/*', hint='wide', serves=True)", f"Kind({WIDGET!r}, hint='exact')")
    declare("Kind('*.toolkit.fluxcd.io/*', hint='mine')", plugin="beta")
    kinds = kinds_of(Evaluator())
    assert (kinds.of(WIDGET).hint, kinds.of(WIDGET).serves) == ("exact", True)
    chart = kinds.of("source.toolkit.fluxcd.io/HelmChart")
    assert (chart.hint, chart.revision is not None) == ("mine", True)
    assert (kinds.of("example.org/Other").hint, kinds.of("example.org/Other").serves) == ("", False)


def test_owners_finalizers_and_gate_verdicts_add_up(declare):
    declare("Kind('apps/*', reported_by=('Widget',), finalizer_hints={'acme': 'Wait.'}, gate_verdict=print)")
    kinds = kinds_of(Evaluator())
    assert {"Widget", "Rollout"} <= set(kinds.of("apps/ReplicaSet").reported_by)
    assert {"acme", "argocd.argoproj.io/hook-finalizer"} <= set(kinds.of("apps/ReplicaSet").finalizer_hints)
    target = resource("apps/Deployment", metadata={"managedFields": [{"manager": "flagger"}]})
    assert [len(kinds.gate_verdicts(each)) for each in (resource("apps/Deployment"), target)] == [1, 2]


def test_a_kinds_hint_stands_in_for_the_checks(declare, tmp_path):
    declare(f"Kind({WIDGET!r}, hint='Oil it.')")
    for status, more, hint in (("Degraded", "", "Oil it."), ("Degraded", "hint='Mine.'", "Mine."), ("Healthy", "", "")):
        checks = write(tmp_path / "checks", {f"{WIDGET}/health.lua": says("", status, more)})
        assert Evaluator([checks]).evaluate(resource()).hint == hint


@pytest.mark.parametrize(
    ("kind", "said"),
    [
        ("Check('Pod', print)", "returned, in a list, Check, not Kind"),
        ("Kind(3)", "whose kind is int, not str"),
        ("Kind('apps/v1/Deployment')", "without the version"),
        ("Kind('Pod', parts=[])", "a Kind for Pod whose parts is list, not a function"),
        ("Kind('Pod', hint=None)", "hint is NoneType, not str"),
        ("Kind('Pod', scanned='no')", "scanned is str, not bool"),
        ("Kind('Pod', reported_by='Job')", "reported_by is str, not a tuple of str"),
        ("Kind('Pod', finalizer_hints={'a': 1})", "not a dict of str to str"),
        ("Kind('Pod', gate_when=print)", "has gate_when, but no gate_verdict"),
        ("Kind('acme.example.com/*', makes=print)", "name it without wildcards"),
    ],
)
def test_a_plugin_with_an_unsound_kind_is_not_loaded(declare, kind, said):
    declare(kind)
    with pytest.warns(CheckWarning, match="plugin acme failed to load"):
        assert said in registry_of(Evaluator()).broken_plugins["acme"]


@pytest.mark.parametrize(
    ("field", "body", "said"),
    [
        ("parts", "1 / 0", "raised ZeroDivisionError"),
        ("parts", "(1 / 0 for _ in 'a')", "raised ZeroDivisionError"),
        ("parts", "'web'", "returned str, not a list"),
        ("needs", "[it]", "dict, not ObjectRef or Related"),
        ("needs", "[Related(ObjectRef('v1', 'Secret', '', None))]", "an ObjectRef whose name is NoneType, not str"),
        ("makes", "[Related(ObjectRef.of(it), hint=3)]", "a Related whose hint is int, not str"),
        ("paused", "'no'", "returned str, not bool"),
        ("revision", "Revision(current='abc')", "a Revision whose current is str, not a tuple of str"),
        ("gate_verdict", "Verdict('Fine')", "status is none of Healthy"),
        ("destination", "__import__('time').sleep(1)", "ran out of time"),
    ],
)
def test_a_function_that_fails_is_named_with_its_plugin(declare, monkeypatch, field, body, said):
    if "sleep" in body:
        monkeypatch.setattr(time_limit, "SECONDS", 0.05)
    declare(f"Kind({WIDGET!r}, {field}=lambda it, *others: {body})")
    with pytest.raises(PluginError, match=f"the {field} function for {WIDGET} in the plugin acme .*{said}"):
        getattr(kinds_of(Evaluator()).of(WIDGET), field)(resource(), Context(utc_now()))


def test_a_function_gets_a_copy_and_a_failed_read_stays_one(declare):
    parts = "lambda it, context: [ObjectRef.of(it), it.clear() or ObjectRef.of(it)][:1]"
    declare(f"Kind({WIDGET!r}, parts={parts}, needs=lambda it, context: context.view.list('v1', 'Pod'))")
    kind, widget = kinds_of(Evaluator()).of(WIDGET), resource()
    assert kind.parts(widget, Context(utc_now())) == [ObjectRef.of(widget)]
    with pytest.raises(UnreadableError):
        kind.needs(widget, Context(utc_now()))


@pytest.fixture
def suspended(monkeypatch, tmp_path):
    source = f"@hookimpl\ndef healthkit_checks(): return [Check({WIDGET!r}, lambda *_: Verdict(Status.SUSPENDED))]"
    install_plugin(monkeypatch, tmp_path, "checks", source)


def test_a_pause_outside_the_spec_outlasts_a_stale_status_and_passes_the_gate(declare, suspended):
    declare(f"Kind({WIDGET!r}, paused=lambda it, context: 'frozen' in it)")
    evaluator, frozen = Evaluator(), stale(frozen=True)
    assert gate([Observation(frozen, evaluator.evaluate(frozen))])
    assert evaluator.evaluate(stale()).reason == "StaleStatus"


def test_a_pause_does_not_pass_the_gate_if_its_function_fails(declare, suspended):
    declare(f"Kind({WIDGET!r}, paused=lambda it, context: 1 / 0)")
    with pytest.warns(CheckWarning, match="ZeroDivisionError"):
        assert not gate([Observation(resource(), Evaluator().evaluate(resource()))])


def test_an_installed_plugin_may_have_the_name_of_a_bundled_one(declare):
    declare(f"Kind({WIDGET!r}, serves=True)", plugin="flux")
    for disabled in ([], ["flux"]):
        kinds = kinds_of(Evaluator(disable_plugins=disabled))
        both = [kinds.of(WIDGET).serves, bool(kinds.of("source.toolkit.fluxcd.io/HelmChart").revision)]
        assert both == [not disabled] * 2


def test_a_gate_when_that_returns_no_bool_is_named_once_and_picks_everything(declare):
    declare(f"Kind({WIDGET!r}, gate_verdict=print, gate_when=lambda it: '')")
    kinds = kinds_of(Evaluator())
    with pytest.warns(CheckWarning, match="the gate_when function .* returned str, not bool") as caught:
        assert [len(kinds.gate_verdicts(resource())) for _ in range(2)] == [1, 1]
    assert len(caught) == 1
