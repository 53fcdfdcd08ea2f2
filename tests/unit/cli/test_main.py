import json
import os
import pty
import signal
import subprocess
import sys
from importlib.metadata import version

import pytest

from healthkit.cli import COMMANDS, main, options

HEALTHKIT = [sys.executable, "-m", "healthkit"]
CLAIM = json.dumps({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "界"}})


@pytest.fixture
def call(capsys):
    def call(*args):
        with pytest.raises(SystemExit) as stop:
            main(args)
        return stop.value.code, *capsys.readouterr()

    return call


def run(*args, stdout=subprocess.PIPE, **environment):
    pipes = {"input": CLAIM, "stdout": stdout, "stderr": subprocess.PIPE}
    return subprocess.run([*HEALTHKIT, *args], **pipes, text=True, env={**os.environ, **environment})


def test_it_knows_its_version(call):
    assert call("--version") == (0, f"healthkit {version('kube-healthkit')}\n", "")


@pytest.mark.parametrize("command", [(), *((name,) for name in COMMANDS)], ids=str)
def test_every_help_has_examples(call, command):
    code, out, _ = call(*command, "-h")
    assert code == 0
    assert "Example" in out
    assert out.count("--verbose") == 1


@pytest.mark.parametrize(
    ("args", "words"), [(["chek"], "Did you mean 'check'?"), (["check", "-o", "xml"], "'xml'"), ([], "Commands:")]
)
def test_bad_usage_exits_2_and_helps(call, args, words):
    code, out, err = call(*args)
    assert (code, out) == (2, "")
    assert words in err


def test_a_bug_is_one_message_with_a_traceback_only_on_request(call, monkeypatch):
    monkeypatch.setattr(options.ClientFlags, "evaluator", lambda *args, **kwargs: 1 / 0)
    monkeypatch.setattr("healthkit.cli.root._show_logs", lambda verbosity: None)
    code, _, err = call("check", "-f", "any")
    assert (code, len(err.splitlines())) == (2, 1)
    assert "unexpected ZeroDivisionError" in err
    assert "Traceback" in call("check", "-f", "any", "-v")[2]


def test_verbosity_adds_up_before_and_after_the_command():
    once, twice = run("-v", "check", "-f", "-").stderr, run("-v", "check", "-v", "-f", "-").stderr
    assert "INFO" in once and "DEBUG" not in once
    assert "DEBUG" in twice


@pytest.mark.parametrize(
    ("words", "completion"), [("healthkit chec", "check"), ("healthkit check --addr", "--address")]
)
def test_the_shell_can_complete(words, completion):
    done = run(_HEALTHKIT_COMPLETE="bash_complete", COMP_WORDS=words, COMP_CWORD=str(words.count(" ")))
    assert f"plain,{completion}" in done.stdout


def test_an_ascii_stdout_gets_escapes_not_a_crash():
    done = run("check", "-f", "-", PYTHONIOENCODING="ascii")
    assert (done.returncode, done.stderr) == (3, "")
    assert r"PersistentVolumeClaim/\u754c" in done.stdout


def test_a_closed_pipe_is_quiet_and_keeps_the_verdict():
    reader, writer = os.pipe()
    os.close(reader)
    done = run("check", "-f", "-", stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (3, "")


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_a_terminal_gets_colour_unless_it_asks_for_none(no_color, coloured):
    screen, terminal = pty.openpty()
    run("check", "-f", "-", stdout=terminal, NO_COLOR=no_color, TERM="xterm")
    shown = os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert b"Progressing" in shown
    assert (b"\x1b[" in shown) == coloured


def test_an_interrupt_exits_130(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    process = subprocess.Popen(
        [*HEALTHKIT, "check", "-f", pipe],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits SIG_IGN
    )
    with pipe.open("w"):
        process.send_signal(signal.SIGINT)
    assert (process.communicate()[1], process.returncode) == (b"interrupted\n", 130)


def test_a_write_to_stderr_while_python_shuts_down_does_not_hang():
    # With -v, Python itself writes there until its very end.
    command = [sys.executable, "-v", "-m", "healthkit", "checks"]
    assert subprocess.run(command, capture_output=True, timeout=60).returncode == 0


def test_an_offline_check_loads_nothing_heavy():
    imports = run("check", "-f", "-", PYTHONPROFILEIMPORTTIME="1").stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "click" in loaded
    assert not loaded & {"kubernetes", "urllib3", "rich", "jsonpath_ng", "healthkit.cluster", "healthkit.sync"}


def test_what_a_piped_sync_runs_does_not_load_rich():
    code = "import sys, healthkit.cli.commands.sync, healthkit.client.syncing; print(*sys.modules)"
    assert "rich" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


def test_a_plugin_that_prints_does_not_spoil_the_json(tmp_path):
    (tmp_path / "chatty-1.dist-info").mkdir()
    (tmp_path / "chatty-1.dist-info" / "METADATA").write_text("Name: chatty\nVersion: 1\n")
    (tmp_path / "chatty-1.dist-info" / "entry_points.txt").write_text("[healthkit]\nchatty = chatty\n")
    (tmp_path / "chatty.py").write_text(
        "from healthkit import Check, hookimpl\n"
        "print('loading')\n"
        "@hookimpl\n"
        "def healthkit_checks(): return [Check('PersistentVolumeClaim', lambda resource, context: print('judging'))]\n"
    )
    done = run("check", "-f", "-", "-o", "json", PYTHONPATH=str(tmp_path))
    assert (json.loads(done.stdout)["status"], done.stderr.split()) == ("Progressing", ["loading", "judging"])
