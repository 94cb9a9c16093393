"""What Heap asks of the library."""

import copy
import ctypes
import gc
import re
import weakref
from pathlib import Path

import cuddev
import numpy
import pytest
from stand_in import StandIn, WithInterface, zeros

MIB = 1 << 20
STREAM = 0x7F00_0000_1000


def test_statuses_are_the_headers() -> None:
    header = Path(cuddev.get_include(), "cuddev", "status.h").read_text()
    values = re.findall(r"CUDDEV_(?:ERROR_)?(\w+) = (\d+)", header)
    assert {name: int(value) for name, value in values} == cuddev.Status.__members__


def test_obstacles_are_the_headers() -> None:
    header = Path(cuddev.get_include(), "cuddev", "heap.h").read_text()
    values = re.findall(r"CUDDEV_OBSTACLE_(\w+) = (\d+)", header)
    assert {name: int(value) for name, value in values} == cuddev.Obstacle.__members__


def test_real_library_says_why_there_is_no_heap() -> None:
    with pytest.raises(cuddev.Error, match=r"cuddev_heap_create: .+"):
        cuddev.Heap(1 << 40)


def test_block_ends_the_heap_once(cuda: StandIn) -> None:
    with cuddev.Heap(5 << 32) as heap:
        handle = int(heap)
        assert ctypes.cast(heap, ctypes.c_void_p).value == handle
    heap.close()
    assert cuda.calls() == [("create", handle, 0, 5 << 32), ("destroy", handle)]
    with pytest.raises(ValueError, match="closed"):
        heap.reset()


def test_forgotten_heap_ends(cuda: StandIn) -> None:
    cuddev.Heap(MIB, checked=True)
    gc.collect()
    assert cuda.names() == ["create_checked", "destroy"]


def test_heap_is_made_on_the_device_named(cuda: StandIn) -> None:
    assert cuddev.Heap(MIB, device=1).device == 1
    assert cuddev.Heap(MIB).device == 0
    with pytest.raises(cuddev.Error, match="invalid device ordinal"):
        cuddev.Heap(MIB, device=2)


@pytest.mark.parametrize("size", [-1, MIB - 1, (1 << 64) + MIB])
def test_size_is_limited(cuda: StandIn, size: int) -> None:
    with pytest.raises(ValueError, match=f"1 MiB to 1 TiB, and {size} bytes"):
        cuddev.Heap(size)


@pytest.mark.parametrize(("checked", "mode"), [(False, "plain"), (True, "checked")])
def test_heap_grows_and_is_trimmed(cuda: StandIn, checked: bool, mode: str) -> None:
    heap = cuddev.Heap(MIB, max_bytes=9 << 32, checked=checked)
    heap.grow(5 << 32)
    heap.trim(3 << 32)
    heap.trim()
    assert cuda.calls() == [
        ("maximum", 9 << 32, mode),
        ("create_growable", int(heap), 0, MIB),
        ("grow", int(heap), 5 << 32),
        ("trim", int(heap), 3 << 32),
        ("trim", int(heap), 0),
    ]


def test_heap_on_demand_needs_no_maximum(cuda: StandIn) -> None:
    heaps = [
        cuddev.Heap(MIB, on_demand=True),
        cuddev.Heap(MIB, max_bytes=9 << 32, on_demand=True, checked=True),
    ]
    assert cuda.calls() == [
        ("maximum", 1 << 40, "plain", "on-demand"),
        ("create_growable", int(heaps[0]), 0, MIB),
        ("maximum", 9 << 32, "checked", "on-demand"),
        ("create_growable", int(heaps[1]), 0, MIB),
    ]


@pytest.mark.parametrize("size", [-1, (1 << 64) + 4 * MIB])
def test_growth_is_limited(cuda: StandIn, size: int) -> None:
    with pytest.raises(ValueError, match=f"max_bytes is from {MIB} bytes to 1 TiB, and {size}"):
        cuddev.Heap(MIB, max_bytes=size)
    heap = cuddev.Heap(MIB, max_bytes=MIB)
    for resize in (heap.grow, heap.trim):
        with pytest.raises(ValueError, match=f"from 0 to 1 TiB, and {size} bytes"):
            resize(size)


def test_heap_is_not_copied(cuda: StandIn) -> None:
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.copy(cuddev.Heap(MIB))


@pytest.mark.parametrize(("checked", "call"), [(False, "create_in"), (True, "create_checked")])
def test_array_is_waited_for_and_kept(cuda: StandIn, checked: bool, call: str) -> None:
    memory = zeros((2, MIB), "float32", STREAM)
    address, alive = memory.address, weakref.ref(memory)
    heap = cuddev.Heap.inside(memory, checked=checked)
    del memory
    assert cuda.calls() == [("wait", STREAM), (call, int(heap), address, 8 * MIB)]
    assert alive() is not None
    heap.close()
    assert alive() is None


def test_unfit_arrays_are_refused(cuda: StandIn) -> None:
    with pytest.raises(ValueError, match="memory has 0 bytes"):
        cuddev.Heap.inside(zeros(0))
    with pytest.raises(ValueError, match="memory is strided"):
        cuddev.Heap.inside(WithInterface(numpy.zeros((MIB, 2), "uint8").T))
    cuda.set("captured_stream", STREAM)
    with pytest.raises(ValueError, match="being captured"):
        cuddev.Heap.inside(zeros(MIB, stream=STREAM))
    assert cuda.calls() == []


def test_answers_are_read_as_the_header_lays_them_out(cuda: StandIn) -> None:
    heap = cuddev.Heap(MIB, checked=True)
    handle = int(heap)
    cuda.calls()
    assert heap.stats() == cuddev.HeapStats(
        capacity_bytes=900,
        used_bytes=48,
        live_blocks=2,
        largest_free_bytes=700,
        peak_bytes=200,
        refused_calls=3,
        largest_refused_bytes=800,
        faults=1,
        obstacle=cuddev.Obstacle.DEVICE_FULL,
    )
    assert heap.check(STREAM) == cuddev.Leaks(blocks=1, bytes=24, examples={handle: 24})
    heap.reset(stream=0)
    assert cuda.calls() == [("stats", handle, 1), ("check", handle, STREAM), ("reset", handle, 1)]


def test_failure_has_the_librarys_message(cuda: StandIn) -> None:
    heap = cuddev.Heap(MIB, checked=True)
    cuda.set("status", cuddev.Status.HEAP_FAULT)
    with pytest.raises(cuddev.Error, match="the stand-in refuses") as raised:
        heap.check()
    assert raised.value.status is cuddev.Status.HEAP_FAULT
