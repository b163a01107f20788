"""Checks the include graph of the C++ headers."""

import re
from pathlib import Path

import pytest

HEADER_ROOT = Path(__file__).parents[1] / "cpp" / "include" / "fracspan"
BINDINGS_ROOT = Path(__file__).parents[1] / "cpp" / "bindings"

# A directory of detail/ may include those in its own layer or an earlier one.
LAYERS = [
    ("common", "simd", "parallel"),
    ("fft", "counting", "statistics", "neighbors"),
    ("mtecm", "cmfts", "coupling", "lempel_ziv", "surrogates", "nonlinear", "bearings"),
    ("preprocessing", "model", "anomaly"),
]
LAYER_INDEX = {name: index for index, layer in enumerate(LAYERS) for name in layer}


def read_includes(path):
    """Return the project headers that `path` includes, relative to `HEADER_ROOT`."""
    return re.findall(r'^#include ["<]fracspan/(.+)[">]', path.read_text("utf-8"), re.MULTILINE)


def find_detail_directories(path):
    """Return the detail/ directories that `path` includes, directly or through other headers."""
    visited, pending = set(), read_includes(path)
    while pending:
        if (header := pending.pop()) not in visited:
            visited.add(header)
            pending += read_includes(HEADER_ROOT / header)
    return {header.split("/")[1] for header in visited if header.startswith("detail/")}


@pytest.mark.parametrize("name", sorted(path.name for path in (HEADER_ROOT / "detail").iterdir()))
def test_detail_directory_includes_no_later_layer(name):
    assert name in LAYER_INDEX, f"add detail/{name} to LAYERS"
    violations = [
        (path.name, included)
        for path in (HEADER_ROOT / "detail" / name).rglob("*.hpp")
        for included in find_detail_directories(path)
        if LAYER_INDEX[included] > LAYER_INDEX[name]
    ]
    assert violations == []


def test_umbrella_header_includes_every_public_header():
    expected = {path.name for path in HEADER_ROOT.glob("*.hpp")} - {"fracspan.hpp"}
    assert set(read_includes(HEADER_ROOT / "fracspan.hpp")) == expected


def test_bindings_import_no_python_module():
    sources = {path.name: path.read_text("utf-8") for path in BINDINGS_ROOT.rglob("*.?pp")}
    assert "module.cpp" in sources
    assert [name for name, text in sources.items() if re.search("::import|PyImport_", text)] == []
