"""The heap that kernels allocate from."""

from __future__ import annotations

import contextlib
import ctypes
import dataclasses
import enum
import operator
import weakref
from typing import Any

from . import _arrays, _driver, _library, _streams
from ._installation import HEAP_LAYOUT

MIN_BYTES = 1 << 20
_MAX_BYTES = 1 << 40
_CHECKED_FLAG = 1
_ON_DEMAND_FLAG = 2
_GROWTH_STEP_BYTES = 2 << 20


class Obstacle(enum.IntEnum):
    """The values of cuddev_heap_obstacle: why a heap on demand did not grow for a call."""

    NONE = 0
    MAXIMUM = 1
    DEVICE_FULL = 2
    NO_ANSWER = 3


@dataclasses.dataclass(frozen=True)
class HeapStats:
    """The fields of cuddev_heap_stats."""

    capacity_bytes: int
    used_bytes: int
    live_blocks: int
    largest_free_bytes: int
    peak_bytes: int
    refused_calls: int
    largest_refused_bytes: int
    faults: int
    obstacle: Obstacle = Obstacle.NONE


@dataclasses.dataclass(frozen=True)
class Leaks:
    """What is still allocated in a checked heap."""

    blocks: int
    bytes: int
    examples: dict[int, int]  # the sizes of up to 16 of the blocks, by address


def _destroy(handle: int, _memory: object) -> None:
    """Its second argument keeps borrowed memory alive until now."""
    _library.call("cuddev_heap_destroy", handle)


def _size_from(least: int, value: int, rule: str) -> int:
    """ctypes would cut a size that size_t cannot hold."""
    size = operator.index(value)
    if not least <= size <= _MAX_BYTES:
        raise ValueError(f"{rule} to 1 TiB, and {size} bytes were asked for")
    return size


def _in_whole_steps(size: int) -> int:
    return (size + _GROWTH_STEP_BYTES - 1) // _GROWTH_STEP_BYTES * _GROWTH_STEP_BYTES


def _stream_or_legacy(stream: Any) -> int:
    return _driver.LEGACY_STREAM if stream is None else _streams.handle_of(stream)


class Heap:
    """Device memory for cuddev_malloc. Pass it to a kernel as it is; int(heap) is its handle.

    It ends with close(), with its `with` block, or when nothing refers to it. A checked heap
    records double frees, foreign pointers and overruns. The default device is the current one.
    With max_bytes it can grow to that capacity, and be trimmed. With on_demand it also grows by
    itself while kernels run, up to max_bytes or else until the device is full.
    """

    def __init__(
        self,
        bytes: int,
        *,
        max_bytes: int | None = None,
        on_demand: bool = False,
        checked: bool = False,
        device: int | None = None,
    ) -> None:
        size = _size_from(MIN_BYTES, bytes, "a heap has 1 MiB")
        if max_bytes is not None:
            max_bytes = _size_from(size, max_bytes, f"max_bytes is from {size} bytes")
        elif on_demand:
            max_bytes = _MAX_BYTES
        with contextlib.nullcontext() if device is None else _driver.visiting(device):
            self._create(size, None, checked, max_bytes, on_demand)

    @classmethod
    def inside(cls, memory: Any, *, checked: bool = False, stream: Any = None) -> Heap:
        """A heap that fills a device array, and keeps it alive. Leave the array alone meanwhile."""
        chosen = _streams.choose(stream, {"memory": memory})
        array = _arrays.describe("memory", memory, chosen, written=True)
        if array.bytes < MIN_BYTES:
            raise ValueError(f"a heap has at least 1 MiB, and memory has {array.bytes} bytes")
        device = _driver.device_of(array.address)
        if _driver.is_capturing(chosen, device):
            raise ValueError("memory is on a stream that is being captured. Make the heap before")
        # A caching allocator hands out memory that earlier work in the stream may still be using.
        _driver.wait_for(chosen, device)
        heap = cls.__new__(cls)
        heap._create(array.bytes, array, checked)
        return heap

    def _create(
        self,
        size: int,
        memory: _arrays.Array | None,
        checked: bool,
        max_bytes: int | None = None,
        on_demand: bool = False,
    ) -> None:
        handle = ctypes.c_void_p()
        address = None if memory is None else memory.address
        result = ctypes.byref(handle)
        if max_bytes is not None:
            function = "cuddev_heap_create_growable_versioned"
            flags = (_CHECKED_FLAG if checked else 0) | (_ON_DEMAND_FLAG if on_demand else 0)
            _library.call(function, result, size, max_bytes, flags, HEAP_LAYOUT)
        elif checked:
            function = "cuddev_heap_create_checked_versioned"
            _library.call(function, result, address, size, HEAP_LAYOUT)
        elif memory is not None:
            _library.call("cuddev_heap_create_in_versioned", result, address, size, HEAP_LAYOUT)
        else:
            _library.call("cuddev_heap_create_versioned", result, size, HEAP_LAYOUT)
        self._handle = handle.value or 0
        # Upper bounds of its capacity: with no call of grow(), and with any.
        self._bytes = size if max_bytes is None else _in_whole_steps(size)
        self._most_bytes = size if max_bytes is None else _in_whole_steps(max_bytes)
        if on_demand:
            self._bytes = self._most_bytes
        self._ending = weakref.finalize(self, _destroy, self._handle, memory)
        # At exit the driver frees it, and a framework may have shut CUDA down before us.
        self._ending.atexit = False
        self.device = _driver.device_of(self._handle)

    def __index__(self) -> int:
        if not self._ending.alive:
            raise ValueError("the heap is closed")
        return self._handle

    @property
    def _as_parameter_(self) -> ctypes.c_void_p:
        """What ctypes passes."""
        return ctypes.c_void_p(int(self))

    @property
    def _numba_type_(self) -> Any:
        """What a Numba kernel receives."""
        from numba import cuda

        return cuda.types.uint64

    def __reduce__(self) -> Any:
        raise TypeError("a Heap cannot be copied or pickled")

    def __repr__(self) -> str:
        state = f"{self._handle:#x} on device {self.device}" if self._ending.alive else "closed"
        return f"<cuddev.Heap {state}>"

    def __enter__(self) -> Heap:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Waits for the device, then ends the heap and all its blocks. It may be called again."""
        self._ending()

    def reset(self, stream: Any = None) -> None:
        """Frees every block when the stream gets there. The default stream is the legacy one."""
        _library.call("cuddev_heap_reset", int(self), _stream_or_legacy(stream))

    def grow(self, bytes: int) -> None:
        """Waits for the device, and raises the capacity to so many bytes. No block moves."""
        _library.call("cuddev_heap_grow", int(self), _size_from(0, bytes, "a capacity is from 0"))
        self._bytes = max(self._bytes, _in_whole_steps(bytes))

    def trim(self, bytes: int = 0) -> None:
        """Waits for the device, and gives it the unused memory beyond that capacity."""
        _library.call("cuddev_heap_trim", int(self), _size_from(0, bytes, "a capacity is from 0"))

    def stats(self, stream: Any = None) -> HeapStats:
        """Waits for the stream, and says how full the heap is."""
        stats = _library.HeapStats()
        self._fill("cuddev_heap_get_stats_sized", stats, stream)
        values = {field.name: getattr(stats, field.name) for field in dataclasses.fields(HeapStats)}
        return HeapStats(**{**values, "obstacle": Obstacle(stats.obstacle)})

    def check(self, stream: Any = None) -> Leaks:
        """Waits for the stream, and raises Error if this checked heap has been misused."""
        report = _library.HeapReport()
        self._fill("cuddev_heap_check_sized", report, stream)
        examples = {leak.block: leak.bytes for leak in report.leaks[: report.leaked_blocks]}
        return Leaks(report.leaked_blocks, report.leaked_bytes, examples)

    def _fill(self, function: str, answer: ctypes.Structure, stream: Any) -> None:
        size = ctypes.sizeof(answer)
        _library.call(function, int(self), ctypes.byref(answer), size, _stream_or_legacy(stream))
