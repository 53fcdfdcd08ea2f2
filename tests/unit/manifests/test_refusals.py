import gzip
import json

import pytest

from healthkit import InputError
from healthkit.manifests import document
from healthkit.manifests import text as reader
from tests.manifests import read_manifests

HEAD = "apiVersion: v1\nkind: Secret\n"
POD = '{"apiVersion": "v1", "kind": "Pod"}'


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (HEAD + "---\napiVersion: v1\nmetadata: {name: web}", 4, 'the object "web" has no `kind`'),
        ("kind: Deployment", 1, "has no `apiVersion`"),
        ("apiVersion: v1\nKind: Pod", 1, "it has 'Kind'"),
        ("apiVersion: v1\nkind: [Pod]", 1, "`kind` is a list"),
        ("apiVersion: apps/v1\nkind: deployment", 1, "case-sensitive"),
        ("apiVersion: apps/v1\nkind: Deployment.", 1, "is no kind"),
        ("apiVersion: apps / v1\nkind: Deployment", 1, "is no apiVersion"),
        ("apiVersion: v1\nkind: Status\nstatus: Failure", 1, "reply from the API server"),
        ("apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization", 1, "kustomize build"),
        (HEAD + "metadata: {namespace: no}", 1, "`metadata.namespace` is a boolean"),
        (HEAD + "metadata: web", 1, "`metadata` is text"),
        (HEAD + "metadata: {}\n" + HEAD + "metadata: {}", 4, "a second object starts here"),
        (HEAD + "metadata: {}\n---" + HEAD, 5, "a second object starts here"),
        ("Pulled: example.com/shop:1\nDigest: sha256:1\n---\n" + HEAD, 1, "Helm's note"),
        (f"kind: List\nitems:\n- {POD}\n- apiVersion: v1", 4, "item 2: the object has no `kind`"),
        (f'{{"kind": "List", "items": [\n{POD},\n{{"apiVersion": "v1"}}]}}', 3, "item 2: the object has no `kind`"),
        ("kind: List\nitems: {}", 1, "`items` is a map"),
        ("\nNo resources found", 2, "found text"),
        (f"{POD}\n{{}}", 2, "no `kind`"),
        (f'{POD}\n{{"kind": "Pod" "a": 1}}\n{POD}', 2, "not valid JSON: expecting ','"),
        ('{"kind":\n"Pod",\n"spec": {', 3, "cut short"),
        ('{"kind": "NaN",\n"spec": NaN}', 2, "NaN"),
        ('{"kind": "Pod",\n"spec": 1e999}', 2, "infinite"),
        (f"{POD}\n---\na: b: c", 3, "not valid YAML"),
        (HEAD + "data:\n\ta: b", 4, "a tab"),
        (HEAD + "data:\n  a: b\n c: d", 5, "not valid YAML"),
        (HEAD + 'a: "open\nb: c\n', 4, "starts on line 3"),
        (HEAD + "type:Opaque\ndata: {}", 3, "space after the colon"),
        (HEAD + "<<<<<<< HEAD\na: 1\n=======", 3, "not valid YAML"),
        ("```yaml\n" + HEAD, 1, "not valid YAML"),
        ("apiVersion:\xa0v1\nkind: Pod", 1, "no-break space"),
        ("```yaml\napiVersion: v1\nkind: Pod\n```", 1, "Markdown fence"),
        ("Try this.\n```\napiVersion: v1\nkind: Pod\n```", 2, "Markdown fence"),
        ("apiVersion: v1\nkind: Pod\n```", 3, "Markdown fence"),
        ('{\n  // note\n  "kind": "Pod"\n}', 2, "not valid JSON"),
        (f"// note\n{POD}", 1, "not valid JSON"),
        ('// note\n{\n  "kind": "Pod"\n}', 1, "not valid JSON"),
        (HEAD + "a: é\nb: \0", 4, "U+0000"),
        (HEAD + "a: \x1b[31m", 3, "U+001B"),
        ((HEAD + "a: café").encode("latin-1"), 3, "not valid UTF-8"),
        (HEAD.encode("utf-16")[:-1], 2, "not valid UTF-16"),
        (gzip.compress(b"kind: Pod", mtime=0), 1, "not valid UTF-8"),
        (bytes(100), 1, "U+0000"),
    ],
)
def test_bad_input_is_refused_with_line_and_cause(refusal, content, line, cause):
    error = refusal(content)
    assert cause in error.cause
    assert error.line == line


@pytest.mark.parametrize(
    "line",
    [
        "name: {{ x }}",
        "name: {{ .Release.Name }}-web",
        "name: web-{{ x }}",
        'name: "{{ include "name" . }}"',
        "image: nginx:{{ .Values.tag }}",
        "{{- if .Values.enabled }}",
        "{{ toYaml .Values.labels | indent 2 }}",
        "{{/* a comment */}}",
        "{% if enabled %}",
    ],
)
def test_an_unrendered_template_is_called_one(refusal, line):
    error = refusal(f"{HEAD}metadata:\n  {line}\n  labels: {{}}\n")
    assert (error.line, error.cause[:28]) == (4, "an unrendered {{ template }}")


@pytest.mark.parametrize("text", ["{{- if .Values.on }}\n" + HEAD, "{{ x }}\n" + HEAD, '{"kind": {{ x }}}'])
def test_a_template_that_starts_like_json_is_called_one_too(refusal, text):
    assert ":1: an unrendered" in str(refusal(text))


@pytest.mark.parametrize(
    "written", ['"{{ .Values.x }}"', "'{{ .Values.x }}'", "|\n  {{ .Values.x }}", "Pod {{ $labels.pod }} is down"]
)
def test_braces_in_a_string_are_text(read, written):
    assert "{{ " in read(f"{HEAD}note: {written}")[0].resource["note"]


def test_an_object_from_a_cluster_is_no_template(read):
    assert read(HEAD + "metadata: {uid: a1}\nnote: x-{{ .Values.x }}")[0].resource["note"] == "x-{{ .Values.x }}"


def test_quoted_braces_are_not_blamed_for_another_fault(refusal):
    assert "not valid YAML" in refusal(HEAD + 'data:\n  a: "b"\n c: "{{ x }}"').cause


@pytest.mark.parametrize(
    "value",
    [
        "*hunter2",
        "!!int hunter2",
        "!!binary hunter2!",
        '"hunter2',
        "hunter2: x",
        "@hunter2",
        "{{hunter2}}",
        "!a!hunter2",
    ],
)
def test_an_error_never_repeats_a_secret(refusal, value):
    assert "hunter2" not in refusal(f"{HEAD}stringData:\n  password: {value}\n").cause


@pytest.mark.parametrize("start", ["", "# YAML\n"])
def test_nesting_is_limited_alike_in_both_formats(read, refusal, start):
    def nested(depth):
        return start + POD[:-1] + ', "spec": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}"

    assert len(read(nested(document.MAX_DEPTH))) == 1
    assert refusal(nested(document.MAX_DEPTH + 1)).cause == document.TOO_DEEP
    assert refusal(nested(100_000)).cause == document.TOO_DEEP


def test_aliases_cannot_nest_past_the_limit(refusal):
    chain = "".join(f"a{level + 1}: &a{level + 1} [*a{level}]\n" for level in range(document.MAX_DEPTH))
    assert refusal(f"{HEAD}a0: &a0 []\n{chain}").cause == document.TOO_DEEP


@pytest.mark.parametrize("template", ["[{0}, {0}, {0}]", "{{<<: [{0}, {0}, {0}]}}"])
def test_an_alias_bomb_is_refused(refusal, template):
    levels = "".join(f"a{level + 1}: &a{level + 1} {template.format(f'*a{level}')}\n" for level in range(40))
    assert "aliases expand" in refusal(f"{HEAD}a0: &a0 {{a: b}}\n{levels}").cause


def test_a_long_string_counts_each_time_it_is_aliased(refusal):
    assert "aliases expand" in refusal(f"{HEAD}a: &a {'x' * 100_000}\nb: [{'*a, ' * 1000}]").cause


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (path := tmp_path / "sparse.json").open("wb") as file:
        file.truncate(reader.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="larger than 2 GiB"):
        read_manifests([path])


def test_a_large_dump_that_was_cut_short_says_so(refusal):
    assert "cut short" in refusal(json.dumps([json.loads(POD)] * 50_000)[:-10]).cause


@pytest.mark.parametrize(("path", "cause"), [("absent", "no such file"), ("", "empty"), ("https://example.com", "URL")])
def test_a_path_that_names_nothing_is_refused(path, cause):
    with pytest.raises(InputError, match=cause):
        read_manifests([path])


@pytest.mark.parametrize("wrong", [1, True, [], {}, ["x"]], ids=repr)
@pytest.mark.parametrize("field", ["apiVersion", "kind", "name", "namespace"])
def test_an_item_of_a_list_is_checked_like_a_document(refusal, field, wrong):
    item = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web", "namespace": "shop"}}
    (item if field in item else item["metadata"])[field] = wrong
    assert refusal(json.dumps([item])).cause == f"item 1: {refusal(json.dumps(item)).cause}"
