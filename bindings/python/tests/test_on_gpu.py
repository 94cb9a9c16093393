"""The package with real arrays, and the example of each framework."""

import subprocess
import sys
import time
import types
from pathlib import Path

import cuddev
import numpy
import pytest

pytestmark = pytest.mark.usefixtures("gpu")

EXAMPLES = Path(__file__).resolve().parents[3] / "examples"
TYPES = ["int32", "uint32", "int64", "uint64", "float32", "float64"]


@pytest.mark.parametrize(
    ("module", "example", "ending"),
    [
        ("cupy", "09-cupy/normalise.py", "Python agrees on every one.\n"),
        ("numba_cuda", "11-numba/medians.py", "and 0 blocks leaked.\n"),
        ("torch", "12-pytorch/inline.py", "what its kernel kept.\n"),
    ],
)
def test_example(module: str, example: str, ending: str) -> None:
    pytest.importorskip(module, reason=f"{module} is not installed")
    assert subprocess.check_output([sys.executable, EXAMPLES / example], text=True).endswith(ending)


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("items", [0, 1, 4096, 4097, 200_000, 5_000_001])
def test_cupy_arrays_on_a_stream(kind: str, items: int) -> None:
    cupy = pytest.importorskip("cupy", reason="cupy is not installed")
    # Small whole numbers, so that the sums of floats are exact too.
    host = numpy.random.default_rng(items).integers(0, 4, items).astype(kind)
    with cupy.cuda.Stream(non_blocking=True):
        keys, values = cupy.asarray(host), cupy.arange(items, dtype="int32")
        status = cupy.full(1, -1, "int32")
        total, sums = cuddev.sum(keys), cuddev.scan(keys)
        cuddev.sort_pairs(keys, values, status=status)
        assert status.item() == cuddev.Status.OK
        assert total.item() == host.sum()
        assert (sums.get() == host.cumsum() - host).all()
        assert (values.get() == host.argsort(kind="stable")).all()


def test_torch_graph_reads_the_count_anew() -> None:
    torch = pytest.importorskip("torch", reason="torch is not installed")
    source = torch.randn(300_000, device="cuda", generator=torch.Generator("cuda").manual_seed(1))
    keys, count = source.clone(), torch.zeros((), dtype=torch.int64, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        keys.copy_(source)
        cuddev.sort(keys, count=count)
    for kept in (300_000, 17, 100_000):
        count.fill_(kept)
        graph.replay()
        assert torch.equal(keys, torch.cat([source[:kept].sort().values, source[kept:]]))


def test_checked_heap_inside_a_tensor() -> None:
    torch = pytest.importorskip("torch", reason="torch is not installed")
    pytest.importorskip("cupy", reason="cupy is not installed")
    source = """
    #include <cuddev.h>
    extern "C" __global__ void use(cuddev_heap *heap, long long frees) {
        void *block = cuddev_malloc(heap, 24);
        while (frees-- > 0) cuddev_free(heap, block);
    }"""
    kernel = cuddev.cupy.Kernel(source, "use")
    with cuddev.Heap.inside(torch.empty(1 << 20, device="cuda"), checked=True) as heap:
        kernel((1,), (3,), (heap, 0))
        assert heap.stats().live_blocks == 3
        assert list(heap.check().examples.values()) == [24] * 3
        heap.reset()
        kernel((1,), (1,), (heap, 2))
        with pytest.raises(cuddev.Error) as raised:
            heap.check()
        assert raised.value.status is cuddev.Status.HEAP_FAULT


@pytest.mark.parametrize("checked", [False, True])
def test_refused_block_fits_after_growth(checked: bool) -> None:
    cupy = pytest.importorskip("cupy", reason="cupy is not installed")
    source = """
    #include <cuddev.h>
    extern "C" __global__ void borrow(cuddev_heap *heap, long long bytes, bool *served) {
        void *block = cuddev_malloc(heap, bytes);
        *served = block != 0;
        cuddev_free(heap, block);
    }"""
    kernel, served = cuddev.cupy.Kernel(source, "borrow"), cupy.zeros((), bool)
    with cuddev.Heap(4 << 20, max_bytes=1 << 30, checked=checked) as heap:
        kernel((1,), (1,), (heap, 99 << 20, served))
        full = heap.stats()
        assert not served and full.refused_calls == 1
        heap.grow(full.capacity_bytes + full.largest_refused_bytes)
        kernel((1,), (1,), (heap, 99 << 20, served))
        assert served
        heap.trim()
        assert heap.stats().capacity_bytes == 2 << 20
        assert heap.stats().peak_bytes >= 99 << 20
        with pytest.raises(cuddev.Error, match="maximum is 1073741824 bytes") as raised:
            heap.grow(2 << 30)
        assert raised.value.status is cuddev.Status.OUT_OF_MEMORY


def test_heap_on_demand_grows_for_a_sort() -> None:
    cupy = pytest.importorskip("cupy", reason="cupy is not installed")
    keys = cupy.arange(20_000_000, 0, -1)
    with cuddev.Heap(1 << 20, on_demand=True) as heap:
        cuddev.sort(keys, heap=heap)
        assert heap.stats().capacity_bytes > keys.nbytes
        assert heap.stats().obstacle is cuddev.Obstacle.NONE
    assert (keys == cupy.arange(1, keys.size + 1)).all()


def test_numba_functions_give_their_results() -> None:
    pytest.importorskip("numba_cuda", reason="numba_cuda is not installed")
    from cuddev import numba as dev
    from numba import cuda

    @cuda.jit
    def work(heap, text, numbers, written):
        numbers[0] = dev.from_chars_f32(text[1:])[0]
        numbers[1], numbers[2], numbers[3] = dev.from_chars_f64(text)
        numbers[4] = dev.from_chars_i32(text)[0] + dev.from_chars_i64(text, 16)[0]
        numbers[5] = dev.from_chars_u32(text[1:])[0] + dev.from_chars_u64(text[1:], 8)[0]
        numbers[6] = dev.from_chars_u32(text)[2]
        block = dev.calloc(heap, 2, 8)
        dev.as_array(block, 2, numpy.float64)[0] = 7
        block = dev.realloc(heap, block, 9000)
        kept = dev.as_array(block, 2, numpy.float64)
        numbers[7] = kept[0] + kept[1]
        dev.free(heap, block)
        numbers[8] = dev.aligned_alloc(heap, 4096, 10) & numpy.uint64(4095)
        dev.to_chars_f32(written[0], numpy.float32(0.1))
        dev.to_chars_i64(written[1], -255, 16)
        numbers[9] = dev.to_chars_u64(written[2], 12345)[0]

    text = cuda.to_device(numpy.frombuffer(bytearray(b"-12.5x"), numpy.uint8))
    numbers, written = cuda.to_device(numpy.zeros(10)), cuda.to_device(numpy.zeros((3, 8), "uint8"))
    with cuddev.Heap(8 << 20, checked=True) as heap:
        work[1, 1](heap, text, numbers, written)
        assert heap.check().bytes == 10
    negative = cuddev.Status.RANGE
    assert numbers.copy_to_host().tolist() == [12.5, -12.5, 5, 0, -30, 22, negative, 7, 0, 5]
    assert written.copy_to_host().view("S8").ravel().tolist() == [b"0.1", b"-ff", b"12345"]


def test_negated_view_is_refused() -> None:
    torch = pytest.importorskip("torch", reason="torch is not installed")
    view = torch.tensor([2j], device="cuda").conj().imag
    with pytest.raises(ValueError, match="resolve_neg"):
        cuddev.sum(view)
    assert cuddev.sum(view.resolve_neg()).item() == -2


def test_tensor_is_sorted_through_dlpack_alone() -> None:
    torch = pytest.importorskip("torch", reason="torch is not installed")
    source = torch.randperm(100_000, device="cuda")
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda.current_stream().wait_stream(torch.cuda.default_stream())
        keys = source * 2
        only_dlpack = types.SimpleNamespace(
            __dlpack__=keys.__dlpack__, __dlpack_device__=keys.__dlpack_device__
        )
        cuddev.sort(only_dlpack)
    assert torch.equal(keys, 2 * torch.arange(100_000, device="cuda"))


def test_heap_inside_a_cupy_array_serves_a_sort() -> None:
    cupy = pytest.importorskip("cupy", reason="cupy is not installed")
    keys, status = cupy.arange(100_000, 0, -1), cupy.full(1, -1, "int32")
    with cuddev.Heap.inside(cupy.empty(8 << 20, "uint8")) as heap:
        cuddev.sort(keys, status=status, heap=heap)
        assert status.item() == cuddev.Status.OK and heap.stats().live_blocks == 0
    assert (keys == cupy.arange(1, 100_001)).all()


def test_named_stream_waits_for_the_arrays_own() -> None:
    cupy = pytest.importorskip("cupy", reason="cupy is not installed")
    source = """extern "C" __global__ void fill_late(int *keys, int count) {
        for (long long start = clock64(); clock64() - start < 100000000;) {}
        for (int index = threadIdx.x; index < count; index += 256) keys[index] = count - index;
    }"""
    fill_late, other = cupy.RawKernel(source, "fill_late"), cupy.cuda.Stream(non_blocking=True)
    with cupy.cuda.Stream(non_blocking=True):
        keys = cupy.zeros(100_000, "int32")
        # The second round loads no kernel and makes no heap, either of which would wait.
        for _round in range(2):
            fill_late((1,), (256,), (keys, numpy.int32(keys.size)))
            cuddev.sort(keys, stream=other)
            assert (keys.get() == numpy.arange(1, keys.size + 1)).all()


def test_captured_scratch_ends_with_its_graph() -> None:
    torch = pytest.importorskip("torch", reason="torch is not installed")
    keys = torch.randperm(1 << 25, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        cuddev.sort(keys)
    time.sleep(0.2)
    graph.replay()
    assert bool((keys[1:] > keys[:-1]).all())
    with_graph = torch.cuda.mem_get_info()[0]
    del graph
    deadline = time.monotonic() + 10
    while torch.cuda.mem_get_info()[0] - with_graph < keys.nbytes:
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_failure_without_a_status_stops_the_program() -> None:
    pytest.importorskip("cupy", reason="cupy is not installed")
    script = """import cuddev, cupy
cuddev.sort(cupy.zeros(9), count=cupy.array([10]))
cupy.cuda.Device().synchronize()"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "above the capacity" in ended.stderr and "cudaErrorAssert" in ended.stderr
