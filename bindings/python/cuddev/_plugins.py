"""Declares plugins to the run-time linker."""

from __future__ import annotations

import importlib.util
import os

from . import _linker


def _paths_of(plugin: str | os.PathLike[str]) -> list[str]:
    """To find a name with a dot would import its package, and so run code."""
    name = os.fspath(plugin)
    is_module = isinstance(plugin, str) and name.isidentifier() and not os.path.exists(name)
    module = importlib.util.find_spec(name) if is_module else None
    if module is not None and module.submodule_search_locations is not None:
        return list(module.submodule_search_locations)
    if module is not None and module.has_location and module.origin is not None:
        return [module.origin]
    return [os.path.expanduser(name)]


def expect(*plugins: str | os.PathLike[str]) -> None:
    """Declares extensions that may be imported later, so that their device code joins the first
    link. Each is a file, a folder, or the name of a top-level package or module. None is imported.
    Call it before anything launches a kernel that is built with libcuddev-dynamic.
    """
    for path in [path for plugin in plugins for path in _paths_of(plugin)]:
        _linker.call("expect", _linker.encode(path))
