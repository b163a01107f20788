import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import fracspan as fs
from fracspan._cli.parser import COMMAND_SUMMARIES, build_parser

OPTIONAL_MODULES = (
    "pandas scipy sklearn matplotlib dask distributed pyarrow tqdm chardet h5py filelock"
)
NUMPY_ONLY_PROGRAM = f"""
import sys
sys.modules.update(dict.fromkeys("{OPTIONAL_MODULES} edfio soundfile".split()))
from fracspan._cli import main
sys.exit(main(sys.argv[1:]))
"""


def run_with_numpy_only(*arguments):
    command = [sys.executable, "-c", NUMPY_ONLY_PROGRAM, *arguments]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize(
    "arguments", [["--help"], ["demo"], ["features", "a.npy", "--window", "100"]], ids=str
)
def test_commands_run_with_numpy_only(save_samples, arguments):
    save_samples("a.npy")
    child = run_with_numpy_only(*arguments)
    assert (child.returncode, child.stderr) == (0, "")
    assert child.stdout


@pytest.mark.parametrize(
    ("arguments", "extra"),
    [
        (["features", "a.csv"], "io"),
        (["features", "a.npy", "--scheduler", "unused"], "dask"),
        (["classify", "a.npy"], "sklearn"),
        (["plot", "a.npy", "-o", "a.png"], "plot"),
    ],
)
def test_error_names_missing_extra(save_samples, arguments, extra):
    save_samples("a.npy")
    save_samples("a.csv")
    child = run_with_numpy_only(*arguments)
    assert (child.returncode, child.stderr.count("\n")) == (1, 1)
    assert f"fracspan[{extra}]" in child.stderr


def test_module_prints_version():
    command = [sys.executable, "-m", "fracspan", "--version"]
    assert subprocess.check_output(command, text=True) == f"fracspan {fs.__version__}\n"


@pytest.mark.parametrize("command", COMMAND_SUMMARIES)
def test_every_command_has_help(run_cli, capsys, command):
    with pytest.raises(SystemExit, match="0"):
        run_cli(command, "--help")
    assert capsys.readouterr().out.startswith(f"usage: fracspan {command}")


def test_info_describes_file(run_cli, save_samples):
    save_samples("a.csv", values=[[0, 1, 2, 3], [5, 1, 4, 2]], header=["time_ms", "flow"])
    assert run_cli("info", "a.csv").out.splitlines() == [
        "a.csv",
        "  1 channel of 4 samples at 1000 Hz (0.004 s)",
        "  channels: flow",
        "  rate: from the time (time_ms)",
        "  gaps: none",
        "  annotations: none",
        "  note: excluded time_ms (time)",
    ]


def test_reference_documents_every_command_and_flag():
    page = (Path(__file__).parents[2] / "docs" / "command-line.md").read_text()
    commands = build_parser()._subparsers._group_actions[0].choices
    flags = {
        flag
        for parser in commands.values()
        for flag in re.findall(r"--[a-z-]+", parser.format_usage())
    }
    assert {flag for flag in flags if not re.search(rf"`{flag}[ `]", page)} == set()
    assert [name for name in commands if f"`fracspan {name}" not in page] == []


@pytest.mark.skipif(os.name != "posix", reason="Windows rejects such file names")
def test_user_text_is_neither_terminal_code_nor_hint(run_cli, save_samples):
    name = "`x=1`\x1b[31m.csv"
    save_samples(name, header=["a\x07", "b"])
    for arguments in (["info", name], ["features", name, "--channels", "c"], ["demo", name]):
        result = run_cli(*arguments)
        output = result.out + result.err
        assert "`x=1`\\x1b[31m.csv" in output
        assert not {"\x1b", "\x07"} & set(output)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes and terminals")
class TestStreams:
    def test_closed_pipe_gives_no_error_message(self, executable, save_samples):
        save_samples("a.npy", 5000)
        command = [executable, "features", "a.npy", "--window", "50", "--step", "1"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            assert process.stdout.readline().startswith(b"source,start,")
            process.stdout.close()
            assert process.stderr.read() == b""
        assert process.returncode == 141

    def test_terminal_shows_progress_bar(self, executable, save_samples):
        import fcntl
        import struct
        import termios

        save_samples("a.npy")
        controller, terminal = os.openpty()
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        subprocess.run(
            [executable, "features", "a.npy", "-o", "a.csv"], stderr=terminal, check=True
        )
        os.close(terminal)
        assert b"%|" in os.read(controller, 4096)
        os.close(controller)
