"""libcuddev's heap and number conversions for @cuda.jit kernels. It needs the package numba-cuda.

A kernel takes a cuddev.Heap as it is. A block is its address, a uint64 that is 0 on failure, so it
can be kept in an array for a later kernel. A text is a contiguous array of uint8, such as a slice.
"""

from __future__ import annotations

from typing import Any

# Numba has an older module numba.cuda of its own, which that package replaces.
import numba_cuda  # noqa: F401
from llvmlite import ir
from numba import cuda
from numba.cuda import cgutils, types
from numba.cuda.core import errors
from numba.cuda.extending import intrinsic
from numba.cuda.np.numpy_support import carray
from numba.cuda.types import float32, float64, int32, int64, uint32, uint64

from ._installation import DEVICE_ARCHIVE
from ._numba_link import declare_device

__all__ = [
    "aligned_alloc",
    "as_array",
    "calloc",
    "declare_device",
    "free",
    "from_chars_f32",
    "from_chars_f64",
    "from_chars_i32",
    "from_chars_i64",
    "from_chars_u32",
    "from_chars_u64",
    "malloc",
    "realloc",
    "to_chars_f32",
    "to_chars_f64",
    "to_chars_i64",
    "to_chars_u64",
]

# One object, so that a kernel that calls several functions links the archive once.
_ARCHIVE = cuda.Archive(DEVICE_ARCHIVE.read_bytes(), DEVICE_ARCHIVE.name)
_ADDRESS = uint64
_END_AND_STATUS = types.Tuple((_ADDRESS, int32))


def _declare(name: str, result: Any, *parameters: Any) -> Any:
    # Numba's own convention would link too, and then read every result as zero.
    return cuda.declare_device(f"cuddev_{name}", result(*parameters), link=_ARCHIVE, abi="c")


malloc = _declare("malloc", _ADDRESS, _ADDRESS, uint64)
calloc = _declare("calloc", _ADDRESS, _ADDRESS, uint64, uint64)
aligned_alloc = _declare("aligned_alloc", _ADDRESS, _ADDRESS, uint64, uint64)
realloc = _declare("realloc", _ADDRESS, _ADDRESS, _ADDRESS, uint64)


@intrinsic
def free(_typing: Any, heap: Any, block: Any) -> Any:
    """declare_device would give a void function a result, and then the prototypes differ."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        context.active_code_library.add_linking_file(_ARCHIVE)
        prototype = ir.FunctionType(ir.VoidType(), [value.type for value in arguments])
        function = cgutils.get_or_insert_function(builder.module, prototype, "cuddev_free")
        builder.call(function, arguments)
        return context.get_dummy_value()

    return types.void(_ADDRESS, _ADDRESS), generate


@intrinsic
def _pointer_to(_typing: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(types.voidptr))

    return types.voidptr(_ADDRESS), generate


def _generate_address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    fields = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.ptrtoint(fields.data, context.get_value_type(_ADDRESS))


@intrinsic
def _address_of(_typing: Any, array: Any) -> Any:
    return _ADDRESS(array), _generate_address


@intrinsic
def _first_of(_typing: Any, text: Any) -> Any:
    is_vector = isinstance(text, types.Array) and text.ndim == 1 and text.layout == "C"
    if not is_vector or text.dtype not in (types.uint8, types.int8):
        raise errors.TypingError(f"a text is a contiguous array of uint8, and this is {text}")
    return _ADDRESS(text), _generate_address


@cuda.jit(device=True, inline="always")  # Otherwise a function cannot return a new array.
def as_array(block: Any, shape: Any, item_type: Any) -> Any:
    """The block as an array, with no copy."""
    return carray(_pointer_to(block), shape, item_type)


def _reader(suffix: str, number: Any) -> Any:
    """Gives from_chars_SUFFIX(text[, base]) -> (value, bytes read, status)."""
    takes_base = isinstance(number, types.Integer)
    base_parameter = [int32] if takes_base else []
    name = f"from_chars_{suffix}"
    read = _declare(name, _END_AND_STATUS, _ADDRESS, _ADDRESS, _ADDRESS, *base_parameter)

    def read_float(text: Any) -> Any:
        first, value = _first_of(text), cuda.local.array(1, number)
        value[0] = 0
        end, status = read(first, first + uint64(text.size), _address_of(value))
        return value[0], int64(end - first), status

    def read_integer(text: Any, base: int = 10) -> Any:
        first, value = _first_of(text), cuda.local.array(1, number)
        value[0] = 0
        end, status = read(first, first + uint64(text.size), _address_of(value), base)
        return value[0], int64(end - first), status

    return cuda.jit(read_integer if takes_base else read_float, device=True)


def _writer(suffix: str, number: Any) -> Any:
    """Gives to_chars_SUFFIX(text, value[, base]) -> (bytes written, status)."""
    takes_base = isinstance(number, types.Integer)
    base_parameter = [int32] if takes_base else []
    name = f"to_chars_{suffix}"
    write = _declare(name, _END_AND_STATUS, _ADDRESS, _ADDRESS, number, *base_parameter)

    def write_float(text: Any, value: Any) -> Any:
        first = _first_of(text)
        end, status = write(first, first + uint64(text.size), value)
        return int64(end - first), status

    def write_integer(text: Any, value: Any, base: int = 10) -> Any:
        first = _first_of(text)
        end, status = write(first, first + uint64(text.size), value, base)
        return int64(end - first), status

    return cuda.jit(write_integer if takes_base else write_float, device=True)


from_chars_f32 = _reader("f32", float32)
from_chars_f64 = _reader("f64", float64)
from_chars_i32 = _reader("i32", int32)
from_chars_i64 = _reader("i64", int64)
from_chars_u32 = _reader("u32", uint32)
from_chars_u64 = _reader("u64", uint64)
to_chars_f32 = _writer("f32", float32)
to_chars_f64 = _writer("f64", float64)
to_chars_i64 = _writer("i64", int64)
to_chars_u64 = _writer("u64", uint64)
