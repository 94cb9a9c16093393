"""CuPy kernels that call libcuddev. It needs the packages cupy and cuda-core."""

from __future__ import annotations

import math
import tempfile
from collections.abc import Iterable, Sequence
from typing import Any

import cupy
import numpy

from . import _nvrtc
from ._heap import Heap
from ._installation import DEVICE_ARCHIVE
from ._library import Error
from ._module import LAUNCHES, Library, LinkedKernel, Module, paths_of

__all__ = ["Kernel"]


class _LinkedFunction(cupy.cuda.Function):  # type: ignore[misc]
    """Shows each launch to the run-time linker, which says what is to run."""

    def __init__(self, linked: LinkedKernel) -> None:
        self.linked = linked

    def __call__(
        self,
        grid: tuple[int, ...],
        block: tuple[int, ...],
        args: Sequence[Any],
        shared_mem: int = 0,
        stream: Any = None,
        **launch: Any,
    ) -> None:
        queue = cupy.cuda.get_current_stream() if stream is None else stream
        with LAUNCHES:
            self.ptr = self.linked.prepare_function(queue.ptr, math.prod(block))
            super().__call__(grid, block, args, shared_mem, stream, **launch)


class _LinkedRawKernel(cupy.RawKernel):  # type: ignore[misc]
    def __init__(self, source: str, name: str, linked: LinkedKernel) -> None:
        super().__init__(source, name)
        self._function = _LinkedFunction(linked)

    @property
    def kernel(self) -> _LinkedFunction:
        with LAUNCHES:
            self._function.ptr = self._function.linked.prepare_function()
        return self._function

    def compile(self, log_stream: Any = None) -> None:
        """That has been done."""

    def __call__(self, grid: Any, block: Any, args: Any, **launch: Any) -> None:
        self._function(grid, block, args, **launch)


class Kernel:
    """As cupy.RawKernel, for source that includes cuddev.h. A Heap is passed as it is.

    It is compiled and linked at its first launch on each architecture, or read from the cache.
    The options are those of cuda.core.ProgramOptions, such as std="c++20".

    With `libraries` it joins the link of libcuddev-dynamic, and can use their device functions and
    variables. They are opened at that first launch, if they are not open yet.
    """

    def __init__(
        self, source: str, name: str, *, libraries: Iterable[Library] | None = None, **options: Any
    ) -> None:
        self.name = name
        self._source = source
        self._libraries = None if libraries is None else paths_of(libraries)
        self._options = options
        self._built: dict[str, tuple[Any, object]] = {}

    def _link_alone(self, arch: str) -> tuple[Any, object]:
        # CuPy loads machine code only from a file, and reads it again for each device.
        file = tempfile.NamedTemporaryFile(suffix=".cubin")  # noqa: SIM115
        file.write(_nvrtc.build(self._source, arch, self._options))
        file.flush()
        return cupy.RawModule(path=file.name).get_function(self.name), file

    def _join_link(self, arch: str, libraries: list[str]) -> tuple[Any, object]:
        code, options = _nvrtc.compile_for_linker(self._source, arch, self._options)
        name = f"the kernel {self.name}"
        try:
            module = Module(code, libraries=libraries, options=options, name=name)
        except Error as error:
            # Reading the archive takes longer than all the rest, and most kernels do not need it.
            if "cuddev_" not in str(error):
                raise
            archive = DEVICE_ARCHIVE.read_bytes()
            module = Module(code, archive, libraries=libraries, options=options, name=name)
        return _LinkedRawKernel(self._source, self.name, LinkedKernel(module, self.name)), module

    @property
    def raw(self) -> Any:
        """The cupy.RawKernel for the current device, which has the kernel's attributes."""
        arch = f"sm_{cupy.cuda.Device().compute_capability}"
        if arch not in self._built:
            libraries = self._libraries
            built = (
                self._link_alone(arch) if libraries is None else self._join_link(arch, libraries)
            )
            self._built.setdefault(arch, built)
        return self._built[arch][0]

    def __call__(
        self, grid: Sequence[int], block: Sequence[int], args: Sequence[Any], **launch: Any
    ) -> None:
        passed = [numpy.uint64(int(item)) if isinstance(item, Heap) else item for item in args]
        self.raw(tuple(grid), tuple(block), tuple(passed), **launch)
