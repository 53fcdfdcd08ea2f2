from tests.replay.recording import RECORDINGS, load, save, trim


def row(t, type="MODIFIED", **status):
    metadata = {"name": "web", "uid": "1", "resourceVersion": str(t), "managedFields": [{"manager": "kubelet"}]}
    return {"t": t, "wall": t, "type": type, "object": {"kind": "Pod", "metadata": metadata, "status": status}}


def test_a_row_is_kept_only_if_it_changes_something_that_is_read():
    rows = [row(1, phase="Pending"), row(2, phase="Pending", podIP="10.0.0.1"), row(3, phase="Running")]
    trimmed = list(trim([*rows, row(4, "DELETED", phase="Running")]))
    assert [each["t"] for each in trimmed] == [1, 3, 4]
    assert "managedFields" not in trimmed[0]["object"]["metadata"]


def test_saving_a_recording_again_changes_nothing(tmp_path):
    save("again", load("crash-twice"), tmp_path)
    assert load("again", tmp_path) == load("crash-twice", RECORDINGS)
