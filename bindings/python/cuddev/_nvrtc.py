"""Compiles CUDA source and links it with the device archive, through cuda.core and a cache."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from cuda import core, pathfinder
from cuda.core import utils

from ._installation import CUDA_VERSION, DEVICE_ARCHIVE, get_include
from ._toolchain import ToolchainError

_CACHE_BYTES = 1 << 30
# With no folder in the name, NVRTC would take headers from the current one, unknown to the cache.
_SOURCE_NAME = "<source>/kernel.cu"
# The compiler and the linker must agree on these.
_LINKER_OPTIONS = ("debug", "lineinfo", "max_register_count")


@functools.cache
def _digest_of_installation() -> bytes:
    digest = hashlib.sha256(DEVICE_ARCHIVE.read_bytes())
    for header in sorted(Path(get_include()).rglob("*.h")):
        digest.update(header.read_bytes())
    return digest.digest()


def _include_path(own: Any) -> list[str]:
    folders = [own] if isinstance(own, (str, os.PathLike)) else list(own or ())
    folders.append(get_include())
    folders += [pathfinder.find_nvidia_header_directory(name) for name in ("cudart", "cccl")]
    return [os.fspath(folder) for folder in folders if folder is not None]


def _link(code: Any, options: Any) -> bytes:
    archive = core.ObjectCode.from_library(DEVICE_ARCHIVE.read_bytes(), name=DEVICE_ARCHIVE.name)
    shared = {name: getattr(options, name) for name in _LINKER_OPTIONS}
    try:
        linker = core.Linker(code, archive, options=core.LinkerOptions(arch=options.arch, **shared))
        return bytes(linker.link("cubin").code)
    except Exception as error:  # Each of cuda.core's two linkers has a class of its own.
        raise ToolchainError(
            f"the kernel does not link for {options.arch} with the archive of CUDA "
            f"{CUDA_VERSION} that cuddev holds: {error}"
        ) from error


def _compile_and_link(source: str, options: Any) -> bytes:
    return _link(core.Program(source, "c++", options).compile("cubin"), options)


def _open_cache() -> Any:
    """None if the folder cannot be written, as in many containers."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    try:
        return utils.FileStreamProgramCache(
            Path(home, "cuddev-python"), max_size_bytes=_CACHE_BYTES
        )
    except OSError:
        return None


def _unseal(entry: bytes | None) -> bytes | None:
    """An entry ends with its digest, because the driver trusts any machine code."""
    size = hashlib.sha256().digest_size
    if entry is None or hashlib.sha256(entry[:-size]).digest() != entry[-size:]:
        return None
    return entry[:-size]


def _options_for(arch: str, own_options: dict[str, Any]) -> Any:
    settings = {**own_options, "name": _SOURCE_NAME, "arch": arch, "relocatable_device_code": True}
    settings["include_path"] = _include_path(own_options.get("include_path"))
    return core.ProgramOptions(**settings)


def _cached(
    make: Callable[[], bytes], source: str, options: Any, target: str, own_options: dict[str, Any]
) -> bytes:
    # Nothing would tell the cache that one of the caller's headers has changed.
    reads_own_files = "include_path" in own_options or "pre_include" in own_options
    cache = None if reads_own_files else _open_cache()
    if cache is None:
        return make()

    key = utils.make_program_cache_key(
        code=source,
        code_type="c++",
        options=options,
        target_type=target,
        extra_digest=_digest_of_installation(),
    )
    with cache:
        code = _unseal(cache.get(key))
        if code is None:
            code = make()
            with contextlib.suppress(OSError):
                cache[key] = code + hashlib.sha256(code).digest()
    return code


def build(source: str, arch: str, own_options: dict[str, Any]) -> bytes:
    """The linked machine code for one architecture, such as "sm_90"."""
    options = _options_for(arch, own_options)
    make = functools.partial(_compile_and_link, source, options)
    return _cached(make, source, options, "cubin", own_options)


def compile_for_linker(
    source: str, arch: str, own_options: dict[str, Any]
) -> tuple[bytes, list[bytes]]:
    """LTO IR or else PTX, which the run-time linker can fit to other links, and NVRTC's options."""
    options = _options_for(arch, own_options)
    target = "ltoir" if options.link_time_optimization else "ptx"

    def make() -> bytes:
        return bytes(core.Program(source, "c++", options).compile(target).code)

    return _cached(make, source, options, target, own_options), options.as_bytes("nvrtc")
