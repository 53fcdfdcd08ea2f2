"""Reading a relations.yaml, and finding it in a tree."""

import threading

import pytest

from healthkit import Evaluator, InputError
from healthkit.checks.entry import Context
from healthkit.checks.evaluator import kinds_of, registry_of
from healthkit.checks.relations import read_relations
from healthkit.kit.listing import list_checks
from healthkit.model.errors import CheckWarning
from healthkit.server import reloading
from tests.cluster.harness.kube import until
from tests.documents import ROOT, blocks
from tests.unit.checks.support import WIDGET, install_plugin, says, write
from tests.unit.diagnosis.scenes import (
    NOW,
    aged,
    cluster_of,
    condition,
    outline,
    pod,
    report_on,
    running,
    thing,
    workload,
)

FILE = f"{WIDGET}/relations.yaml"
NOT_OWNED = "version: 1\nowned: false\n"


def parts(item, *others, **spec):
    kind = read_relations(f"version: 1\nparts:\n  - {item}\n", "relations.yaml", WIDGET)
    widget = thing("acme.example.com/v1", "Widget", "web", spec=spec)
    related = kind.parts(widget, Context(NOW, cluster_of(others)))
    return [each.shortfall or f"{each.object.namespace}/{each.object}" for each in related]


@pytest.mark.parametrize(
    ("fields", "spec", "expected"),
    [
        ('name: "{.metadata.name}-db"', {}, ["shop/Secret/web-db"]),
        ('name: "{.spec.login}"', {}, []),
        ('name: "{.spec.login}-db"', {"login": ""}, []),
        (
            'name: "{.spec.users[*].login}"',
            {"users": [{"login": "a"}, {}, {"login": "b"}]},
            ["shop/Secret/a", "shop/Secret/b"],
        ),
        ('name: "{.spec.logins}"', {"logins": ["a", "a", None]}, ["shop/Secret/a"]),
        ('name: a, namespace: "{.spec.where}"', {"where": "vault"}, ["vault/Secret/a"]),
        ('name: a, namespace: "{.spec.where}"', {}, ["shop/Secret/a"]),
    ],
)
def test_a_name_is_given_once_for_each_value_of_its_paths(fields, spec, expected):
    assert parts(f"{{apiVersion: v1, kind: Secret, {fields}}}", **spec) == expected


@pytest.mark.parametrize(
    ("fields", "spec", "expected"),
    [
        ('labels: "app={.metadata.name}"', {}, ["shop/Deployment/web"]),
        ('labels: "{.spec.selector}"', {"selector": {"app": "web"}}, ["shop/Deployment/web"]),
        ('labels: "{.spec.selector}"', {}, []),
        ('labels: "{.spec.selector}"', {"selector": {}}, []),
        ("labels: app=db, atLeast: 1", {}, ["there must be at least 1 with the labels app=db; found 0"]),
        (
            'labels: app=web, atLeast: "{.spec.shards}"',
            {"shards": 2},
            ["shop/Deployment/web", "there must be at least 2 with the labels app=web; found 1"],
        ),
    ],
)
def test_labels_select_and_a_path_without_a_value_selects_nothing(fields, spec, expected):
    assert parts(f"{{apiVersion: apps/v1, kind: Deployment, {fields}}}", workload("Deployment"), **spec) == expected


def test_labels_leave_out_pods_that_have_ended():
    pods = [pod(running(60), "live"), pod(running(60), "evicted", phase="Failed")]
    assert parts("{apiVersion: v1, kind: Pod, labels: app=web}", *pods) == ["shop/Pod/live"]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("", 1, "must start with `version: 1`"),
        ("version: 2\nowned: false", 1, "version 2 cannot be read"),
        ("version: 1", 1, "declares nothing"),
        ("version: 1\npart: []", 2, "unknown key 'part'; did you mean parts?"),
        ("version: 1\nowned: never", 2, "owned must be true or false"),
        ("version: 1\nparts: []\nparts: []", 3, "'parts' is given twice"),
        ("version: 1\nparts:\n  kind: Pod", 2, "parts must be a list"),
        ("version: 1\nmakes:\n- {apiVersion: v1, kind: Secret, labels: a=b}", 3, "unknown key 'labels'"),
        *(
            (f"version: 1\nparts:\n- {{{item}}}", 3, words)
            for item, words in {
                "kind: Pod, name: a": "has no apiVersion",
                "apiVersion: v1, kind: Pod": "has no name or labels",
                "apiVersion: v1, kind: Pod, name: a, labels: b": "not both",
                "apiVersion: v1, kind: Pod, name: a, atleast: 1": "did you mean atLeast?",
                "apiVersion: apps, kind: Deployment, name: a": "not an apiVersion",
                "apiVersion: v1, kind: Deployment, name: a": "its apiVersion is apps/v1",
                "apiVersion: apps/v1, kind: Statefulset, name: a": "did you mean StatefulSet?",
                "apiVersion: v1, kind: Pod, name: {.spec.name}": "must be text in quotes",
                "apiVersion: v1, kind: Pod, name: .spec.name": 'write "{.spec.name}"',
                "apiVersion: v1, kind: Pod, name: '{.spec.name'": "lacks its closing brace",
                "apiVersion: v1, kind: Pod, name: '{.sepc.name}'": "did you mean spec?",
                "apiVersion: v1, kind: Pod, name: '{{ .spec.name }}'": "one pair of braces",
                "apiVersion: v1, kind: Pod, name: '{spec.name}-0'": "a leading dot",
                "apiVersion: v1, kind: Pod, labels: ''": "labels is empty",
                "apiVersion: v1, kind: Pod, labels: 'app: web'": "must be a selector",
                "apiVersion: v1, kind: Pod, labels: a=b, atLeast: -1": "takes a whole number",
            }.items()
        ),
    ],
)
def test_a_mistake_is_refused_with_its_file_and_line(tmp_path, text, line, words):
    with pytest.raises(InputError) as raised:
        Evaluator([write(tmp_path, {FILE: text})])
    assert f"{tmp_path / FILE}:{line}: " in str(raised.value) and words in str(raised.value)


@pytest.mark.parametrize("given", ["", "acme.example.com", WIDGET, FILE])
def test_it_needs_no_check_beside_it_and_is_none(tmp_path, given):
    evaluator = Evaluator([write(tmp_path, {FILE: NOT_OWNED}) / given])
    assert kinds_of(evaluator).of(WIDGET).owned is False
    assert not registry_of(evaluator).has_check(WIDGET)


def test_a_misspelt_file_name_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"save it as relations\.yaml"):
        Evaluator([write(tmp_path, {f"{WIDGET}/relations.yml": NOT_OWNED, f"{WIDGET}/health.lua": says("")})])


def test_a_wildcard_cannot_make_anything(tmp_path):
    text = "version: 1\nmakes: [{apiVersion: v1, kind: Secret, name: a}]"
    with pytest.raises(InputError, match="must be listed"):
        Evaluator([write(tmp_path, {"acme.example.com/_/relations.yaml": text})])


def test_the_users_file_wins_key_by_key_and_is_listed_with_what_it_shadows(tmp_path):
    name = "cert-manager.io/Certificate"
    evaluator = Evaluator([write(tmp_path, {f"{name}/relations.yaml": "version: 1\nowned: true"})])
    kind = kinds_of(evaluator).of(name)
    assert (kind.owned, kind.makes is not None) == (True, True)
    listed = [(it.entry.form, [each.form for each in it.shadows]) for it in list_checks(registry_of(evaluator), [name])]
    assert listed == [("lua", []), ("relations", ["relations"]), ("relations", [])]


def test_a_plugin_ships_it_in_its_folder_and_is_left_out_if_that_is_broken(monkeypatch, tmp_path):
    folder = write(tmp_path / "checks", {FILE: NOT_OWNED})
    source = f"@hookimpl\ndef healthkit_customizations(): return [{str(folder)!r}]"
    install_plugin(monkeypatch, tmp_path, "acme", source)
    assert kinds_of(Evaluator()).of(WIDGET).owned is False
    write(folder, {FILE: "version: 1\nonwed: false"})
    with pytest.warns(CheckWarning, match=r"acme failed to load: .*relations\.yaml:2"):
        Evaluator()


def test_the_manuals_example_does_what_it_says(tmp_path):
    (text,) = blocks(ROOT / "docs" / "relations.md", "yaml")
    evaluator = Evaluator([write(tmp_path, {FILE: text})])

    def widget(ready):
        status = {"conditions": [condition("Ready", ready)]}
        return aged(thing("acme.example.com/v1", "Widget", "w", spec={"credentials": "login"}, status=status))

    assert outline(report_on(widget(True), evaluator=evaluator).findings) == ["StatefulSet PartMissing"]
    assert outline(report_on(widget(False), evaluator=evaluator).causes) == ["Secret/login SecretNotFound"]


def test_the_server_reloads_it_and_keeps_the_last_good_one(tmp_path, monkeypatch):
    monkeypatch.setattr(reloading, "_POLL_SECONDS", 0.01)
    files = reloading.CheckFiles([write(tmp_path, {FILE: "version: 1\nowned: true"})], lambda: Evaluator([tmp_path]))
    used, stop = [Evaluator([tmp_path])], threading.Event()
    threading.Thread(target=files.follow, args=(used[0], used.append, lambda note: None, stop)).start()
    try:
        write(tmp_path, {FILE: NOT_OWNED})
        until(lambda: kinds_of(used[-1]).of(WIDGET).owned is False)
        write(tmp_path, {FILE: "version: 1\nonwed: true"})
        until(lambda: "relations.yaml:2" in files.error)
        assert kinds_of(used[-1]).of(WIDGET).owned is False
    finally:
        stop.set()
