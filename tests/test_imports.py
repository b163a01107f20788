"""Imports point one way, as docs/architecture.md describes, and the exports match their stub."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import fracspan

PACKAGE = Path(fracspan.__file__).parent
LAYERS = [
    *("_core", "_utils", "_data", "_preprocessing", "_input", "io", "_measures", "simulate"),
    *("_jobs", "_features", "_events", "_model", "sklearn", "_training", "_bearings"),
    *("_demo", "plot", "_report", "_migrations", "_cli", "__main__"),
]


def get_module_name(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(
        ".__init__"
    )


MODULE_PATHS = {get_module_name(path): path for path in PACKAGE.rglob("*.py")}


def iter_imported_modules(path):
    """Yield the package's modules that a file imports, also inside functions."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name in MODULE_PATHS)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            if node.module in MODULE_PATHS:
                names = (f"{node.module}.{alias.name}" for alias in node.names)
                yield from (name if name in MODULE_PATHS else node.module for name in names)


IMPORTS = {name: set(iter_imported_modules(path)) for name, path in MODULE_PATHS.items()}


def get_layer_index(module_name):
    """The top-level package exports every layer, so only the command line may import it."""
    layer = module_name.split(".")[1] if "." in module_name else "_migrations"
    return LAYERS.index(layer)


def test_no_module_imports_a_later_layer():
    upward_imports = [
        f"{importer} imports {imported}"
        for importer, modules in IMPORTS.items()
        for imported in modules
        if get_layer_index(imported) > get_layer_index(importer)
    ]
    assert upward_imports == []


def test_imports_have_no_cycle():
    assert len(list(TopologicalSorter(IMPORTS).static_order())) == len(MODULE_PATHS)


def test_export_table_matches_stub():
    statements = ast.parse((PACKAGE / "__init__.pyi").read_bytes()).body
    expected = {
        alias.name: node.module.removeprefix("fracspan.")
        for node in statements
        for alias in node.names
        if node.module != "fracspan" and alias.name != "__version__"
    }
    assert expected == fracspan._EXPORT_MODULES
    assert all(hasattr(fracspan, name) for name in expected)
