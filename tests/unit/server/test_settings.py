import pytest

from healthkit import HealthkitError
from healthkit.server import settings
from healthkit.server.settings import Settings, Shard


@pytest.mark.parametrize("listen", ["0.0.0.0:9464", ":9464", "[::]:9464", "0:9464"])
def test_off_loopback_it_does_not_start_without_a_token(listen):
    with pytest.raises(HealthkitError, match="needs a token"):
        Settings.read(listen, None, None)


@pytest.mark.parametrize("listen", ["127.0.0.1:0", "localhost:9464", "[::1]:9464", "127.0.0.2:1"])
def test_loopback_needs_no_token(listen):
    assert Settings.read(listen, None, None).token == ""


@pytest.mark.parametrize("listen", ["9464", "localhost", "::1:9464", "127.0.0.1:65536", "http://127.0.0.1:1"])
def test_a_bad_address_is_shown_the_form(listen):
    with pytest.raises(HealthkitError, match="write HOST:PORT"):
        Settings.read(listen, None, None)


@pytest.mark.parametrize(
    "saved", [b"s3cret", b"\xef\xbb\xbfs3cret\r\n", b"\n s3cret \n\n", "s3cret\r\n".encode("utf-16")]
)
def test_a_token_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "token").write_bytes(saved)
    read = Settings.read("0.0.0.0:1", tmp_path / "token", None)
    assert (read.token, "s3cret" in repr(read)) == ("s3cret", False)


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("\n", "token: it holds no token"),
        ("s3cret\nmore", "token:2: expected one"),
        ("s3creté", "token:1: expected one"),
    ],
)
def test_a_bad_token_file_is_refused_without_being_quoted(tmp_path, text, error):
    (tmp_path / "token").write_text(text, encoding="utf-8")
    with pytest.raises(HealthkitError, match=error) as raised:
        Settings.read("127.0.0.1:1", tmp_path / "token", None)
    assert "s3cret" not in str(raised.value).removeprefix(str(tmp_path))


@pytest.mark.parametrize("text", ["3/3", "0/0", "-1/3", "1", "", "$(INDEX)/3"])
def test_a_bad_shard_is_refused(text):
    with pytest.raises(HealthkitError, match="is no shard"):
        Settings.read("127.0.0.1:1", None, text)


def test_each_namespace_has_one_shard_which_no_release_may_change():
    owners = [[it for it in range(3) if Shard(it, 3).keeps(name)] for name in ("", "default", "shop", "kube-system")]
    assert owners == [[0], [1], [0], [1]]


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setattr(settings, "find_spec", lambda name: None)
    with pytest.raises(HealthkitError, match="the extra `serve`"):
        Settings.read("127.0.0.1:1", None, None)
