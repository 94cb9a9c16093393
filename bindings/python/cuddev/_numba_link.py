"""Sends a Numba kernel that calls a library's function to the run-time linker.

Numba has no interface for another linker. But it hands a declared function's files on to every
kernel that reaches it, so a file with no code can carry the libraries. Two of Numba's functions are
wrapped: the one that links a kernel, and the one that launches it. Other kernels pass through both.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable
from typing import Any

from cuda import core
from llvmlite import ir
from numba import cuda
from numba.cuda import cgutils, codegen, dispatcher, types
from numba.cuda.core import sigutils
from numba.cuda.cudadrv import devices, driver
from numba.cuda.extending import intrinsic

from ._module import LAUNCHES, Library, LinkedKernel, Module, paths_of

_NO_CODE = b"// cuddev"


class _Libraries(cuda.PTXSource):  # type: ignore[misc]
    def __init__(self, paths: list[str]) -> None:
        super().__init__(_NO_CODE, "cuddev.numba.declare_device")
        self.paths = paths


class _Kernel(LinkedKernel):
    """In place of a cuda.core.Kernel, which would stay with one link."""

    def __getattr__(self, name: str) -> Any:
        with LAUNCHES:
            return getattr(core.Kernel.from_handle(self.prepare_handle()), name)


class _Module:
    """What Numba asks of a loaded module."""

    initialized = True

    def __init__(self, module: Module) -> None:
        self._module = module

    @property
    def context(self) -> Any:
        return devices.get_context()

    def get_global_symbol(self, name: str) -> tuple[Any, int]:
        address, size = self._module.get_address(name)
        return driver.MemoryPointer(self.context, driver.binding.CUdeviceptr(address), size), size


class _Function:
    """What Numba asks of a loaded kernel. Its own class answers most of that."""

    def __init__(self, module: Module, name: str) -> None:
        self.module = _Module(module)
        self.kernel = _Kernel(module, name)
        self.name = name

    def __getattr__(self, name: str) -> Any:
        with LAUNCHES:
            current = core.Kernel.from_handle(self.kernel.prepare_handle())
            return getattr(driver.Function(self.module, current, self.name), name)


def _join_link(library: Any, paths: list[str]) -> _Function:
    if library._setup_functions or library._teardown_functions:
        raise NotImplementedError(
            "a kernel that calls a function of cuddev.numba.declare_device cannot also link code "
            "that has a setup_callback or a teardown_callback"
        )
    capability = library._ensure_cc(None)
    linker = driver._Linker(cc=capability, lto=library._lto)
    library._link_all(linker, capability)
    code = [piece for piece in linker._object_codes if piece.code != _NO_CODE]
    options = [f"-maxrregcount={library._max_registers}"] if library._max_registers else []
    module = Module(*code, libraries=paths, options=options, name=f"the kernel {library.name}")
    return _Function(module, library._entry_name)


@functools.cache
def _wrap_numba() -> None:
    link_alone, launch_alone = codegen.CUDACodeLibrary.get_cufunc, dispatcher.launch

    def get_cufunc(library: Any) -> Any:
        carriers = [file for file in library._linking_files if isinstance(file, _Libraries)]
        if not carriers:
            return link_alone(library)
        device = devices.get_context().device.id
        if device not in library._cufunc_cache:
            paths = sorted({path for carrier in carriers for path in carrier.paths})
            library._cufunc_cache.setdefault(device, _join_link(library, paths))
        return library._cufunc_cache[device]

    def launch(stream: Any, config: Any, kernel: Any, *arguments: Any) -> None:
        if not isinstance(kernel, _Kernel):
            launch_alone(stream, config, kernel, *arguments)
            return
        with LAUNCHES:
            handle = kernel.prepare_handle(int(stream.handle), math.prod(config.block))
            launch_alone(stream, config, core.Kernel.from_handle(handle), *arguments)

    codegen.CUDACodeLibrary.get_cufunc = get_cufunc
    dispatcher.launch = launch


def _declare_procedure(name: str, parameters: tuple[Any, ...], carrier: _Libraries) -> Any:
    """Numba's declare_device would give it a result, and then the prototypes differ."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        context.active_code_library.add_linking_file(carrier)
        values = cgutils.unpack_tuple(builder, arguments[0], len(parameters))
        prototype = ir.FunctionType(ir.VoidType(), [value.type for value in values])
        builder.call(cgutils.get_or_insert_function(builder.module, prototype, name), values)
        return context.get_dummy_value()

    def procedure(_typing: Any, *_arguments: Any) -> Any:
        return types.void(types.StarArgTuple.from_types(parameters)), generate

    return intrinsic(procedure)


def declare_device(name: str, signature: Any, *, libraries: Iterable[Library]) -> Any:
    """As numba.cuda.declare_device with C's convention, for a function of a shared library.

    The libraries have the flags of libcuddev-dynamic. They are opened when a kernel that calls the
    function is compiled, if they are not open yet.
    """
    carrier = _Libraries(paths_of(libraries))
    parameters, result = sigutils.normalize_signature(signature)
    _wrap_numba()
    if result == types.void:
        return _declare_procedure(name, tuple(parameters), carrier)
    return cuda.declare_device(name, signature, link=carrier, abi="c")
