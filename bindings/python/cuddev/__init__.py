"""libcuddev: the heap and the sorts, and for build scripts its folders and flags.

Importing this needs no GPU, no toolkit and no framework. The modules cuddev.cupy, cuddev.numba
and cuddev.torch each import theirs.
"""

import importlib
import types

from ._algorithms import scan, sort, sort_pairs, sum
from ._heap import Heap, HeapStats, Leaks, Obstacle
from ._installation import (
    __version__,
    get_cmake_dir,
    get_include,
    get_library_dir,
    get_pkgconfig_dir,
)
from ._library import Error, Status
from ._module import Module
from ._plugins import expect
from ._scratch import release_scratch
from ._toolchain import (
    DriverWarning,
    ToolchainError,
    check_toolchain,
    get_compile_flags,
    get_link_flags,
)

__all__ = [
    "DriverWarning",
    "Error",
    "Heap",
    "HeapStats",
    "Leaks",
    "Module",
    "Obstacle",
    "Status",
    "ToolchainError",
    "__version__",
    "check_toolchain",
    "expect",
    "get_cmake_dir",
    "get_compile_flags",
    "get_include",
    "get_library_dir",
    "get_link_flags",
    "get_pkgconfig_dir",
    "release_scratch",
    "scan",
    "sort",
    "sort_pairs",
    "sum",
]


def __getattr__(name: str) -> types.ModuleType:
    if name not in ("cupy", "numba", "torch"):
        raise AttributeError(f"module 'cuddev' has no attribute {name!r}")
    return importlib.import_module(f"cuddev.{name}")
