"""Runs the examples in the README, the manual and the docstrings."""

import doctest
import importlib
import os
import pkgutil
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pytest

import fracspan

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
MODULES = [
    module.name
    for module in pkgutil.walk_packages(fracspan.__path__, "fracspan.")
    if "._core." not in module.name and not module.name.endswith("__main__")
]


def iter_examples(page):
    """Yield the page's commands. Installing is left to CI, and C++ to test_embedding.py."""
    text = page.read_text(encoding="utf-8")
    for language, code in re.findall(r"^```(python|sh)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if "pip install" not in code:
            yield language, code


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(iter_examples(page))], ids=lambda p: p.name
)
def test_examples_run(page, tmp_path, request):
    """A page's Python blocks form one program, and its shell blocks run in their places."""
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "MPLBACKEND": "Agg", "FRACSPAN_SOURCE": str(ROOT)}
    environment["CMAKE_PREFIX_PATH"] = str(Path(sysconfig.get_path("purelib"), "cmeel.prefix"))
    program = "import subprocess\n" + "\n".join(
        code if language == "python" else f"subprocess.run(['sh', '-ec', {code!r}], check=True)"
        for language, code in iter_examples(page)
    )
    if "FRACSPAN_DATA" in program:
        environment["FRACSPAN_DATA"] = str(request.getfixturevalue("data").resolve())
    process = subprocess.run(
        [sys.executable, "-c", program],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    links = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_docstrings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    modules = map(importlib.import_module, MODULES)
    results = [doctest.testmod(module, extraglobs={"np": np}) for module in modules]
    # Definitions that name a public module, for the sake of pickles, are not found by their own.
    for module in (fracspan, fracspan.io, fracspan.plot, fracspan.sklearn):
        for name in module.__all__:
            definition = getattr(module, name)
            if getattr(definition, "__module__", None) == module.__name__:
                namespace = {"np": np, **vars(module), name: definition}
                tests = doctest.DocTestFinder().find(definition, name, False, namespace)
                results += [doctest.DocTestRunner().run(test) for test in tests]
    assert sum(result.failed for result in results) == 0
    assert sum(result.attempted for result in results) > 50
