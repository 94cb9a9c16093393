"""Code from memory in the link of libcuddev-dynamic: cuddev_dynamic_module, for Python."""

from __future__ import annotations

import ctypes
import math
import os
import threading
import weakref
from collections.abc import Iterable
from ctypes import byref, c_char_p, c_size_t, c_void_p
from pathlib import Path
from types import ModuleType
from typing import Any, Union

from . import _linker

Library = Union[str, "os.PathLike[str]", ModuleType, ctypes.CDLL]

# Held from the preparing of a launch until it is queued, and while a module comes or goes. The
# garbage collector may end a module in a thread that has it.
LAUNCHES = threading.RLock()


def _path_of(library: Library) -> str:
    if isinstance(library, ctypes.CDLL):
        name = library._name
    elif isinstance(library, ModuleType):
        name = str(library.__file__)
    else:
        name = os.fspath(library)
    # A bare name is for the loader to find. A path must still hold in another working folder.
    is_path = os.sep in name or isinstance(library, os.PathLike)
    return os.path.abspath(os.path.expanduser(name)) if is_path else name


def paths_of(libraries: Iterable[Library]) -> list[str]:
    if isinstance(libraries, (str, bytes, os.PathLike)):
        raise TypeError(f"libraries takes a list, as in [{libraries!r}]")
    return [_path_of(library) for library in libraries]


def _bytes_of(code: Any) -> bytes:
    """cuda.core's ObjectCode holds bytes, or else the path of a file."""
    if isinstance(code, str):
        return code.encode()
    content = getattr(code, "code", code)
    if isinstance(content, (str, os.PathLike)):
        return Path(content).read_bytes()
    return bytes(memoryview(content))


def _destroy(handle: int) -> None:
    with LAUNCHES:
        _linker.function("module_destroy")(handle)


class Module:
    """Relocatable code that joins the process's link, on the current device and any other.

    Each piece of code is a cuda.core.ObjectCode, bytes, the text of PTX, or a pathlib.Path. It can
    use the device functions and variables of `libraries`, which are opened if need be, and they can
    use its own. If they have those from another module, give that as `replaces`. PTX and LTO IR
    need the `options` that they were compiled with: cuda.core's ProgramOptions, or NVRTC's words.
    """

    def __init__(
        self,
        *code: Any,
        libraries: Iterable[Library] = (),
        options: Any = (),
        replaces: Module | None = None,
        name: str = "a cuddev.Module",
    ) -> None:
        if isinstance(options, (str, bytes)):
            raise TypeError(f"options takes a list, as in [{options!r}]")
        words = options.as_bytes("nvrtc") if hasattr(options, "as_bytes") else list(options)
        passed = (c_char_p * len(words))(*map(_linker.encode, words))
        created = c_void_p()
        _linker.call("module_create", byref(created), _linker.encode(name))
        self._handle = created.value or 0
        self._finalizer = weakref.finalize(self, _destroy, self._handle)
        self._finalizer.atexit = False
        self._symbols: dict[str, int] = {}

        for piece in map(_bytes_of, code):
            self._call("add_code", piece, len(piece), len(words), passed)
        for path in paths_of(libraries):
            _linker.open_library(path)
            self._call("add_library", _linker.encode(path))
        with LAUNCHES:
            self._call("load", None if replaces is None else replaces._open_handle())
            if replaces is not None:
                replaces.close()

    def _open_handle(self) -> int:
        if self._handle == 0:
            raise ValueError("the module has been closed or replaced")
        return self._handle

    def _call(self, function: str, *arguments: object) -> None:
        _linker.call(f"module_{function}", self._open_handle(), *arguments)

    def _kernel(self, name: str) -> int:
        if name not in self._symbols:
            kernel = c_void_p()
            with LAUNCHES:
                self._call("get_kernel", _linker.encode(name), byref(kernel))
            self._symbols[name] = kernel.value or 0
        return self._symbols[name]

    def launch(self, stream: Any, config: Any, name: str, *arguments: Any) -> None:
        """As cuda.core.launch, with the name of a kernel."""
        from cuda import core

        queue = getattr(stream, "stream", stream)  # of a graph's builder
        with LAUNCHES:
            handle = LinkedKernel(self, name).prepare_handle(
                int(queue.handle), math.prod(config.block)
            )
            core.launch(stream, config, core.Kernel.from_handle(handle), *arguments)

    def get_kernel(self, name: str) -> Any:
        """A cuda.core.Kernel, whose launches the linker does not see. It lasts until `close`."""
        from cuda import core

        handle = c_void_p()
        with LAUNCHES:
            self._call("get_handle", self._kernel(name), byref(handle))
            _lent.add(self)
        return core.Kernel.from_handle(handle.value)

    def get_address(self, name: str) -> tuple[int, int]:
        """A variable's address on the current device, and its bytes."""
        address, size = c_void_p(), c_size_t()
        with LAUNCHES:
            self._call("get_address", _linker.encode(name), byref(address), byref(size))
        return address.value or 0, size.value

    def close(self) -> None:
        """Removes it, as does dropping its last reference."""
        with LAUNCHES:
            self._handle = 0
            _lent.discard(self)
            self._finalizer()

    def __enter__(self) -> Module:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()


# A kernel of cuda.core cannot keep its module alive.
_lent: set[Module] = set()


class LinkedKernel:
    """For a framework's launches. Hold LAUNCHES until what it gives has been used.

    With no threads, that is only for a query.
    """

    def __init__(self, module: Module, name: str) -> None:
        self.module = module
        self._kernel = module._kernel(name)

    def prepare_handle(self, stream: int = 0, threads: int = 0) -> int:
        result = c_void_p()
        self.module._call("prepare_launch", self._kernel, stream, threads, result, None)
        return result.value or 0

    def prepare_function(self, stream: int = 0, threads: int = 0) -> int:
        result = c_void_p()
        self.module._call("prepare_launch", self._kernel, stream, threads, None, result)
        return result.value or 0
