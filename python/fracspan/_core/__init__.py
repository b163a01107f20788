"""Loads the best compiled module that this installation contains and this CPU can run."""

import os
from importlib import import_module
from importlib.machinery import PathFinder

import fracspan._core._baseline as native


def _select_instruction_set() -> str:
    supported = ["baseline", "avx2", "avx512"][: native.get_cpu_level() + 1]
    available = [name for name in supported if PathFinder.find_spec(f"_{name}", __path__)]
    requested = os.environ.get("FRACSPAN_ISA", "").strip().lower() or available[-1]
    if requested in available:
        return requested
    if requested in supported:
        raise ImportError(
            f"FRACSPAN_ISA is {requested!r}, but this installation was built without that module. "
            f"Choose {' or '.join(available)}, or install again with pip's option "
            "-C cmake.define.FRACSPAN_MODULES=all"
        )
    raise ImportError(
        f"FRACSPAN_ISA must be {' or '.join(available)} on this CPU, not {requested!r}"
    )


INSTRUCTION_SET = _select_instruction_set()
globals()["native"] = import_module(f"._{INSTRUCTION_SET}", __name__)

__all__ = ["INSTRUCTION_SET", "native"]
