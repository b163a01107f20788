import io
import subprocess
import sysconfig
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from fracspan._cli import main


class CommandResult(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def table(self):
        return pd.read_csv(io.StringIO(self.out))


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run_cli(capsys):
    """Run the command in this process."""

    def run_command(*arguments):
        status = main([str(argument) for argument in arguments])
        return CommandResult(status, *capsys.readouterr())

    return run_command


@pytest.fixture(scope="session")
def executable():
    return str(Path(sysconfig.get_path("scripts"), "fracspan"))


@pytest.fixture
def run_executable(executable):
    """Run the installed command in a subprocess."""

    def run_command(*arguments):
        child = subprocess.run(
            [executable, *arguments], capture_output=True, text=True, timeout=120
        )
        return CommandResult(child.returncode, child.stdout, child.stderr)

    return run_command


@pytest.fixture
def save_samples():
    """Save new noise, or `values`, as .npy or CSV, and return the samples."""
    generator = np.random.default_rng(0)

    def write_file(name, shape=(2, 600), values=None, header=None):
        values = generator.normal(size=shape) if values is None else values
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        if name.endswith(".npy"):
            np.save(name, values)
        else:
            pd.DataFrame(np.atleast_2d(values).T, columns=header).to_csv(name, index=False)
        return values

    return write_file
