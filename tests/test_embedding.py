"""Builds the C++ page's program in each way that the page offers."""

import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

import fracspan as fs

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs" / "cpp.md").read_text(encoding="utf-8")
CMAKE = shutil.which("cmake", path=sysconfig.get_path("scripts")) or shutil.which("cmake")
EIGEN = f"-DCMAKE_PREFIX_PATH={Path(sysconfig.get_path('purelib'), 'cmeel.prefix')}"
FIND = "find_package(fracspan CONFIG REQUIRED)"

pytestmark = pytest.mark.skipif(CMAKE is None, reason="CMake is not installed")


def get_code_blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)


def run_cmake(*arguments):
    process = subprocess.run([CMAKE, *map(str, arguments)], capture_output=True, text=True)
    assert process.returncode == 0, process.stdout + process.stderr


def build_and_run(directory, find_command, *options):
    (directory / "CMakeLists.txt").write_text(
        get_code_blocks("cmake")[0].replace(FIND, find_command)
    )
    (directory / "main.cpp").write_text(get_code_blocks("cpp")[0])
    # An older standard is requested, to show that the target raises it.
    run_cmake("-S", directory, "-B", directory / "b", EIGEN, "-DCMAKE_CXX_STANDARD=11", *options)
    run_cmake("--build", directory / "b")
    return subprocess.run(
        [directory / "b" / "app"], check=True, capture_output=True, text=True
    ).stdout


@pytest.mark.slow
def test_builds_against_installed_library(tmp_path):
    run_cmake("-S", ROOT, "-B", tmp_path / "library", EIGEN)
    run_cmake("--install", tmp_path / "library", "--prefix", tmp_path / "prefix")
    config = next((tmp_path / "prefix").rglob("fracspanConfig.cmake")).parent
    assert "window at 512" in build_and_run(tmp_path, FIND, f"-Dfracspan_DIR={config}")


def test_builds_against_headers_in_wheel(tmp_path):
    assert Path(fs.get_include(), "fracspan", "fracspan.hpp").is_file()
    assert "window at 512" in build_and_run(tmp_path, FIND, f"-Dfracspan_DIR={fs.get_cmake_dir()}")


@pytest.mark.slow
@pytest.mark.parametrize("way", ["add_subdirectory", "FetchContent"])
def test_builds_against_source_tree(tmp_path, way):
    find_command = next(block for block in get_code_blocks("cmake") if way in block)
    find_command = find_command.replace("path/to/fracspan", f'"{ROOT.as_posix()}"')
    assert "window at 512" in build_and_run(tmp_path, find_command)
