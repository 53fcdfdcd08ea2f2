"""Dumps as kubectl, troubleshoot.sh and must-gather lay them out. Each has one crash loop."""

import gzip
import io
import json
import os
import shutil
import tarfile
from datetime import UTC, datetime

import pytest
import yaml

from healthkit import Client, InputError
from healthkit.cli.root import run
from healthkit.manifests.dumps import layouts, packed
from tests.documents import ROOT
from tests.unit.live.test_scan_rules import HOUR, ago, app, attempt

LINE = "fatal: unknown flag --lisen"
OBJECTS = DEPLOYMENT, REPLICA_SET, POD = app("web", "CrashLoopBackOff", restarts=5)
NAMESPACE, NAME = POD["metadata"]["namespace"], POD["metadata"]["name"]
CONTAINER = POD["spec"]["containers"][0]["name"]
BLOCK = "==== {} logs for container " + f"{CONTAINER} of pod {NAMESPACE}/{NAME} ====\n"
LOG_BLOCK = f"{BLOCK.format('START')}starting\n{LINE}{BLOCK.format('END')}"


def bare(resource):
    return {key: value for key, value in resource.items() if key not in ("apiVersion", "kind")}


def typed_list(resource):
    return {"kind": f"{resource['kind']}List", "apiVersion": resource["apiVersion"], "items": [bare(resource)]}


def plural(resource):
    return f"{resource['kind'].lower()}s"


def cluster_info_file():
    lists = "".join(json.dumps(typed_list(each), indent=4) + "\n" for each in OBJECTS)
    return {"anything": lists + LOG_BLOCK + json.dumps(typed_list(POD), indent=4)}


def cluster_info_folder():
    files = {f"{NAMESPACE}/{plural(each)}.json": json.dumps(typed_list(each)) for each in OBJECTS}
    nothing = {"kind": "ReplicationControllerList", "apiVersion": "v1", "items": []}
    files[f"{NAMESPACE}/replication-controllers.json"] = json.dumps(nothing)
    return files | {f"{NAMESPACE}/{NAME}/logs.txt": LOG_BLOCK}


def bundle(as_list=typed_list):
    files = {f"cluster-resources/{plural(each)}/{NAMESPACE}.json": json.dumps(as_list(each)) for each in OBJECTS}
    return files | {
        f"cluster-resources/pods/logs/{NAMESPACE}/{NAME}/{CONTAINER}-previous.log": "noise\n" * 20_000 + LINE,
        "cluster-resources/resources.json": json.dumps([{"kind": "APIResourceList", "groupVersion": "v1"}]),
        "cluster-resources/pvs-errors.json": '["forbidden"]',
        "cluster-resources/custom-resources/widgets.example.com/shop.yaml": "- spec: {address: ***HIDDEN***:90}",
        "version.yaml": "apiVersion: troubleshoot.sh/v1beta2\nkind: SupportBundle",
    }


def old_bundle():
    return bundle(lambda resource: [bare(resource)])


def must_gather():
    inside = f"image-sha256-1/namespaces/{NAMESPACE}"
    files = {
        f"{inside}/{it['apiVersion'].removesuffix('/v1').replace('v1', 'core')}/{plural(it)}.yaml": it for it in OBJECTS
    }
    static_pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "etcd", "namespace": "etcd"}}
    return {name: yaml.safe_dump(typed_list(each)) for name, each in files.items()} | {
        f"{inside}/pods/{NAME}/{NAME}.yaml": "---\n" + yaml.safe_dump(POD),
        f"{inside}/pods/{NAME}/{CONTAINER}/{CONTAINER}/logs/previous.log": f"2026-01-05T10:00:00.123456789Z {LINE}\n",
        "image-sha256-1/static-pods/etcd.yaml": yaml.safe_dump(static_pod),
        "image-sha256-1/monitoring/rules.json": "{broken",
        "event-filter.html": "<html>",
    }


def written(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def only_problem(path):
    problems = Client.snapshot(path).scan()
    assert [(each.reason, each.root.log.splitlines()[-1]) for each in problems] == [("CrashLoop", LINE)]
    return problems


@pytest.mark.parametrize("packing", [None, "zip", "tar", "gztar", "bztar", "xztar"])
@pytest.mark.parametrize("layout", [cluster_info_file, cluster_info_folder, bundle, old_bundle, must_gather])
def test_a_dump_gives_its_crash_loop_with_the_logs_line(tmp_path, layout, packing):
    path = written(tmp_path / "dump", layout())
    if packing:
        path = shutil.make_archive(tmp_path / "packed", packing, tmp_path, "dump")
    elif layout is cluster_info_file:
        path /= "anything"
    problems = only_problem(path)
    assert (problems.scanned, problems.skipped) == (3, ())


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace("\n", " \n").encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.encode().replace(b"starting", b"\xff\x00"),
        lambda text: (text + "\nCluster info dumped to standard output\n").encode(),
    ],
)
def test_kubectls_dump_is_read_as_people_save_it(tmp_path, saved):
    (tmp_path / "dump").write_bytes(saved(cluster_info_file()["anything"]))
    only_problem(tmp_path / "dump")


def test_files_that_cannot_be_read_are_one_line_and_stop_nothing(tmp_path, capsys):
    written(tmp_path, bundle() | {f"cluster-resources/pvcs/ns{n}.json": '{"items": [' for n in range(3)})
    assert run(["scan", "-f", str(tmp_path), "-o", "json"]) == 1
    out, err = capsys.readouterr()
    assert [(each["type"], each["reason"]) for each in json.loads(out)["skipped"]] == [("3 files", "Unreadable")]
    assert (err.count("\n"), "pvcs/ns0.json:1: not valid JSON" in err) == (1, True)
    run(["scan", "-f", str(tmp_path)])
    assert capsys.readouterr().out.endswith("but 3 files could not be read\n")


@pytest.mark.parametrize("layout", [bundle, must_gather, cluster_info_folder])
def test_a_dump_whose_pods_cannot_be_read_is_no_good_news(tmp_path, capsys, layout):
    files = {name: "{[" + text if "pods" in name else text for name, text in layout().items()}
    assert run(["scan", "-f", str(written(tmp_path, files))]) == 2
    assert "pods or workloads may be missing" in capsys.readouterr().out


def test_an_archive_that_is_cut_short_gives_what_it_has_and_says_so(tmp_path):
    written(tmp_path / "dump", bundle() | {"z.bin": os.urandom(100_000).hex()})
    whole = shutil.make_archive(tmp_path / "packed", "gztar", tmp_path, "dump")
    os.truncate(whole, os.stat(whole).st_size - 50_000)  # noqa: PTH116
    assert any("cut short" in each.message for each in only_problem(whole).skipped)
    assert [run([command, "-f", whole]) for command in ("scan", "check")] == [2, 2]
    assert run(["explain", "deploy/web", "-f", whole]) == 3


def test_a_repository_with_a_folder_of_that_name_is_no_bundle(tmp_path):
    written(tmp_path, {"cluster-resources/web.json": json.dumps(OBJECTS), "broken.yaml": "kind: [\n"})
    with pytest.raises(InputError, match=r"broken\.yaml"):
        Client.snapshot(tmp_path).scan()


def test_only_commands_that_look_read_an_archive(tmp_path):
    written(tmp_path / "dump", bundle())
    archive = shutil.make_archive(tmp_path / "packed", "gztar", tmp_path, "dump")
    assert (run(["plan", "-f", archive]), run(["explain", "deploy/web", "-f", archive])) == (2, 3)


@pytest.mark.parametrize(
    ("module", "limit", "words"),
    [(packed, "MOST_UNPACKED_BYTES", "unpacks to more"), (layouts, "MOST_READ_BYTES", "GiB of objects")],
)
def test_an_archive_that_is_too_large_is_refused(tmp_path, monkeypatch, module, limit, words):
    monkeypatch.setattr(module, limit, 1000)
    with tarfile.open(tmp_path / "large.tgz", "w:gz") as archive:
        member = tarfile.TarInfo("pods.json")
        member.size = 1001
        archive.addfile(member, io.BytesIO(b" " * 1001))
    with pytest.raises(InputError, match=words):
        Client.snapshot(tmp_path / "large.tgz").scan()


def test_a_snapshot_of_format_1_still_gives_its_problem():
    (problem,) = Client.snapshot(ROOT / "tests" / "stored" / "snapshot-v1.tar.gz").scan()
    assert (problem.id[:8], problem.reason) == ("4455b708", "CrashLoop")
    assert "connection refused" in problem.root.log


CREATED = datetime(2026, 1, 5, 10, tzinfo=UTC)
NEW_CLAIM = {"apiVersion": "v1", "kind": "PersistentVolumeClaim"} | {
    "metadata": {"name": "data", "namespace": "shop", "creationTimestamp": "2026-01-05T10:00:00Z"}
}


@pytest.mark.parametrize(
    ("saved_after", "flags", "code"),
    [(5, [], 0), (3600, [], 1), (5, ["--now", "2026-01-05T11:00:00Z"], 1), (-CREATED.timestamp(), [], 1)],
)
def test_ages_count_to_the_files_time_if_that_can_be_right(tmp_path, saved_after, flags, code):
    (file := tmp_path / "dump.json").write_text(json.dumps(NEW_CLAIM))
    os.utime(file, (0, CREATED.timestamp() + saved_after))
    assert run(["scan", "-f", str(file), *flags]) == code


@pytest.mark.parametrize(
    ("others", "flags", "code"),
    [
        ([], [], 1),
        (app("web", "ready", age=49 * HOUR), [], 1),
        (app("web", "ready", age=49 * HOUR, since=23 * HOUR), [], 0),
        ([], ["--now", ago(0)], 0),
        (app("web", "ready"), ["--now", ago(47 * HOUR)], 1),
    ],
)
def test_copying_a_dump_does_not_make_a_failed_pod_history(tmp_path, others, flags, code):
    (file := tmp_path / "dump.json").write_text(json.dumps([attempt("one", "Failed", 48 * HOUR), *others]))
    assert run(["scan", "-f", str(file), *flags]) == code


@pytest.mark.parametrize(
    ("is_pipe", "form", "code"), [(True, bytes, 0), (False, bytes, 1), (True, gzip.compress, 1)], ids=["|", "<", "gz"]
)
def test_only_plain_text_from_a_pipe_is_taken_as_new(tmp_path, monkeypatch, is_pipe, form, code):
    data = form(json.dumps(app("web", "ready", restarts=4)).encode())
    (source := tmp_path / "dump.json").write_bytes(data)
    if is_pipe:
        source, sink = os.pipe()
        os.write(sink, data)
        os.close(sink)
    with open(source) as stdin:  # noqa: PTH123 - it may be a descriptor
        monkeypatch.setattr("sys.stdin", stdin)
        assert run(["scan", "-f", "-"]) == code


def test_ages_count_to_the_end_of_a_must_gather(tmp_path):
    times = "2026-01-05 10:50:00.1 +0100 CET m=+0.1\n2026-01-05 11:00:09.2 +0100 CET m=+609.2\n"
    written(tmp_path, {"cluster-scoped-resources/core/x.yaml": yaml.safe_dump(NEW_CLAIM), "timestamp": times})
    problems = Client.snapshot(tmp_path).scan()
    assert (problems, problems.time) == ([], CREATED.replace(second=9))


@pytest.mark.parametrize(("ready", "is_dated"), [("True", True), ("Unknown", False)])
def test_a_ready_node_gives_the_time_of_a_dump_that_was_copied(tmp_path, ready, is_dated):
    condition = {"type": "Ready", "status": ready, "lastHeartbeatTime": "2026-01-05T10:00:09Z"}
    node = {"metadata": {"name": "one"}, "status": {"conditions": [condition]}}
    lists = {"nodes": [node], "namespaces": [], "pvcs/shop": [NEW_CLAIM]}
    written(tmp_path, {f"cluster-resources/{name}.json": json.dumps(items) for name, items in lists.items()})
    assert (Client.snapshot(tmp_path).scan().time == CREATED.replace(second=9)) == is_dated


@pytest.mark.parametrize("flags", [["--now", "yesterday", "-f", "-"], ["--now", "2026-01-05T11:00:00Z"]])
def test_now_needs_a_time_and_a_dump(flags, capsys):
    assert (run(["scan", *flags]), "--now" in capsys.readouterr().err) == (2, True)


def test_a_dash_is_no_name_for_a_snapshot(capsys):
    assert (run(["snapshot", "-"]), "not written to stdout" in capsys.readouterr().err) == (2, True)
