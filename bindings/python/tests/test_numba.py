"""Numba kernels are compiled and linked here, which needs no GPU."""

import runpy
import types
from pathlib import Path
from typing import Any

import cuddev
import numpy
import pytest

pytest.importorskip("numba_cuda", reason="numba-cuda is not installed")
from cuda import core  # noqa: E402
from cuddev import numba as dev  # noqa: E402
from numba.cuda import compile_all  # noqa: E402
from numba.cuda.types import float64, int64, uint8, uint64, void  # noqa: E402
from numba.cuda.typing.typeof import typeof  # noqa: E402

HOPPER = (9, 0)
EXAMPLE = Path(__file__).resolve().parents[3] / "examples" / "11-numba" / "medians.py"


@pytest.fixture(autouse=True)
def pretend_a_gpu(monkeypatch: pytest.MonkeyPatch) -> None:
    device = types.SimpleNamespace(compute_capability=HOPPER)
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: device)


def calls_everything(heap: Any, text: Any, out: Any) -> None:
    block = dev.realloc(heap, dev.malloc(heap, 8), 80)
    dev.as_array(block, 10, numpy.float64)[0] = 1
    dev.free(heap, dev.calloc(heap, 2, 8))
    dev.free(heap, dev.aligned_alloc(heap, 64, 8))
    out[0] = dev.from_chars_f32(text)[0] + dev.from_chars_f64(text[1:])[0]
    out[1] = dev.from_chars_i32(text)[0] + dev.from_chars_i64(text, 16)[0]
    out[2] = dev.from_chars_u32(text)[0] + dev.from_chars_u64(text)[0]
    out[3] = dev.to_chars_f32(text, out[0])[0] + dev.to_chars_f64(text, out[0])[0]
    out[4] = dev.to_chars_i64(text, -1)[0] + dev.to_chars_u64(text, 1, 2)[0]


def only_frees(heap: Any, text: Any, out: Any) -> None:
    dev.free(heap, heap)


def compile_kernel(kernel: Any, text_type: Any, output: str) -> list[Any]:
    signature = void(uint64, text_type, float64[::1])
    codes, _ = compile_all(kernel, signature, device=False, abi="numba", cc=HOPPER, output=output)
    return codes


@pytest.mark.parametrize("kernel", [calls_everything, only_frees])
@pytest.mark.parametrize("output", ["ptx", "ltoir"])
def test_prototypes_are_the_archives(kernel: Any, output: str, capfd: Any) -> None:
    code, archive = compile_kernel(kernel, uint8[::1], output)
    if output == "ptx":
        own = core.ObjectCode.from_ptx(code.encode())
    else:
        own = core.ObjectCode.from_ltoir(code)
    options = core.LinkerOptions(arch="sm_90", link_time_optimization=output == "ltoir" or None)
    linker = core.Linker(own, core.ObjectCode.from_library(archive.data), options=options)
    assert b".text.cuddev_free" in linker.link("cubin").code
    # nvJitLink prints that prototypes differ, and still succeeds.
    assert capfd.readouterr() == ("", "")


def test_every_function_is_called_above() -> None:
    for_kernels = set(dev.__all__) - {"declare_device"}  # test_modules.py has that one
    assert for_kernels <= set(calls_everything.__code__.co_names)


def test_strided_text_is_refused() -> None:
    with pytest.raises(Exception, match="a text is a contiguous array of uint8"):
        compile_kernel(calls_everything, uint8[:], "ptx")


def test_heap_is_a_kernel_argument(cuda: Any) -> None:
    assert typeof(cuddev.Heap(1 << 20)) == uint64


def test_example_compiles() -> None:
    example = runpy.run_path(str(EXAMPLE))["write_medians"].py_func
    signature = void(uint64, uint8[::1], int64[::1], uint8[:, ::1])
    (code, _), _ = compile_all(
        example, signature, device=False, abi="numba", cc=HOPPER, output="ptx"
    )
    assert "cuddev_to_chars_f64" in code
