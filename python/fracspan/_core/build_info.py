"""The version, instruction set and C++ files of this installation."""

import os

from fracspan._core import INSTRUCTION_SET, native

__version__: str = native.version


def instruction_set() -> str:
    """Return the build in use: ``"avx512"``, ``"avx2"`` (with FMA) or ``"baseline"``.

    The best one for the CPU is selected at import. Set the environment variable ``FRACSPAN_ISA``
    before the import to select another. A wheel contains all three. An installation from source
    contains the baseline and the best one for the machine that built it.
    """
    return INSTRUCTION_SET


def _get_installed_path(*parts: str) -> str:
    from pathlib import Path  # Slow to import.

    return os.fspath(Path(native.__file__).parents[1].joinpath(*parts))


def get_include() -> str:
    """Return the directory that contains ``fracspan/fracspan.hpp``, for a compiler's ``-I``."""
    return _get_installed_path("include")


def get_cmake_dir() -> str:
    """Return the directory of the CMake package configuration, for ``-Dfracspan_DIR=``."""
    return _get_installed_path("share", "cmake", "fracspan")
