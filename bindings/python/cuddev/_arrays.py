"""Reads where a device array lies, through the CUDA array interface or DLPack."""

from __future__ import annotations

import contextlib
import ctypes
import dataclasses
import math
import sys
from collections.abc import Sequence
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64
from typing import Any

from . import _streams

_KINDS_OF_TYPESTR = {"i": "int", "u": "uint", "f": "float", "c": "complex", "b": "bool"}
_KINDS_OF_DLPACK = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex", 6: "bool"}
_DLPACK_CUDA, _DLPACK_CUDA_MANAGED = 2, 13
_DLPACK_READ_ONLY, _DLPACK_IS_COPIED = 1, 2


@dataclasses.dataclass(frozen=True)
class Array:
    name: str  # of the argument, for messages
    address: int
    shape: tuple[int, ...]
    item_type: str  # as NumPy names it
    item_bytes: int
    strides: Sequence[int] | None  # in bytes
    read_only: bool
    owner: object  # keeps the memory alive
    stream: int | None = None  # on which its producer may have work queued
    hides_its_stream: bool = False

    @property
    def items(self) -> int:
        return math.prod(self.shape)

    @property
    def bytes(self) -> int:
        return self.items * self.item_bytes

    def is_contiguous(self) -> bool:
        if self.strides is None or self.items == 0:
            return True
        wanted = self.item_bytes
        for length, stride in reversed(list(zip(self.shape, self.strides))):
            if length > 1 and stride != wanted:
                return False
            wanted *= length
        return True

    def overlaps(self, other: Array) -> bool:
        end = min(self.address + self.bytes, other.address + other.bytes)
        return max(self.address, other.address) < end


class _Tensor(ctypes.Structure):
    _fields_ = [
        ("data", c_uint64),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    ]


class _VersionedTensor(ctypes.Structure):
    _fields_ = [
        ("version", c_uint32 * 2),
        ("manager", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", c_uint64),
        ("tensor", _Tensor),
    ]


_capsule_name = ctypes.PYFUNCTYPE(c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _name_of_type(kind: str | None, bits: int, otherwise: str) -> str:
    if kind is None:
        return otherwise
    return kind if kind == "bool" else f"{kind}{bits}"


def _from_interface(name: str, source: Any, interface: dict[str, Any]) -> Array:
    if interface.get("mask") is not None:
        raise ValueError(f"{name} has a mask")
    typestr = interface["typestr"]
    # A date's unit follows its size in brackets.
    item_bytes = int(typestr[2:].partition("[")[0] or 0)
    kind = None if typestr[0] == ">" else _KINDS_OF_TYPESTR.get(typestr[1])
    item_type = _name_of_type(kind, 8 * item_bytes, str(getattr(source, "dtype", typestr)))
    address, read_only = interface["data"]
    shape, strides = tuple(interface["shape"]), interface.get("strides")
    layout = (shape, item_type, item_bytes, strides)
    return Array(name, address or 0, *layout, read_only, source, _streams.of_array(source))


def _export(source: Any, stream: int) -> Any:
    """The producer makes the stream wait for what it has queued."""
    # A TypeError is how an older producer says that it does not know a keyword.
    with contextlib.suppress(TypeError):
        return source.__dlpack__(stream=stream, max_version=(1, 0), copy=False)
    with contextlib.suppress(TypeError):
        return source.__dlpack__(stream=stream, max_version=(1, 0))
    return source.__dlpack__(stream=stream)


def _only_a_copy(name: str) -> ValueError:
    return ValueError(f"{name} gives only a copy of itself through DLPack. Pass the array itself")


def _from_capsule(name: str, capsule: Any) -> Array:
    """The capsule is only read, so it still frees its tensor when it goes."""
    layout = _capsule_name(capsule)
    pointer = _capsule_pointer(capsule, layout)
    if layout == b"dltensor_versioned":
        versioned = _VersionedTensor.from_address(pointer)
        if versioned.flags & _DLPACK_IS_COPIED:
            raise _only_a_copy(name)
        tensor, read_only = versioned.tensor, bool(versioned.flags & _DLPACK_READ_ONLY)
    else:
        tensor, read_only = _Tensor.from_address(pointer), False

    kind = _KINDS_OF_DLPACK.get(tensor.code) if tensor.lanes == 1 else None
    item_type = _name_of_type(kind, tensor.bits, f"DLPack type {tensor.code} x {tensor.lanes}")
    item_bytes = tensor.bits * tensor.lanes // 8
    shape = tuple(tensor.shape[: tensor.ndim])
    strides = None
    if tensor.strides:
        strides = [items * item_bytes for items in tensor.strides[: tensor.ndim]]
    address = tensor.data + tensor.byte_offset
    return Array(
        name,
        address,
        shape,
        item_type,
        item_bytes,
        strides,
        read_only,
        capsule,
        hides_its_stream=True,
    )


def _from_dlpack(name: str, source: Any, stream: int) -> Array:
    if source.__dlpack_device__()[0] not in (_DLPACK_CUDA, _DLPACK_CUDA_MANAGED):
        raise TypeError(f"{name} is a {type(source).__name__} that is not in a GPU's memory")
    array = _from_capsule(name, _export(source, stream))
    # An older producer has no flag for a copy, but two copies cannot lie at one address.
    again = _from_capsule(name, _export(source, stream))
    if array.items > 0 and again.address != array.address:
        raise _only_a_copy(name)
    return array


def describe(name: str, source: Any, stream: int, *, written: bool) -> Array:
    """Refuses all but a contiguous device array that may be used so."""
    if (interface := getattr(source, "__cuda_array_interface__", None)) is not None:
        array = _from_interface(name, source, interface)
    elif hasattr(source, "__dlpack__"):
        array = _from_dlpack(name, source, stream)
    else:
        raise TypeError(
            f"{name} is a {type(source).__name__}, which has neither DLPack nor the CUDA array "
            "interface"
        )
    if not array.is_contiguous():
        raise ValueError(f"{name} is strided. Pass a contiguous copy")
    if _streams.is_tensor(source) and source.is_neg():
        raise ValueError(f"{name} is negated, but not in its memory. Pass resolve_neg()")
    if written and array.read_only:
        raise ValueError(f"{name} is read-only")
    return array


def allocate_like(source: Any, shape: tuple[int, ...]) -> Any:
    """An uninitialised array of the same framework, device and type."""
    if _streams.is_tensor(source):
        return source.new_empty(shape)
    cupy = sys.modules.get("cupy")
    if cupy is not None and isinstance(source, cupy.ndarray):
        with source.device:
            return cupy.empty(shape, source.dtype)
    raise TypeError(f"cuddev cannot make a new {type(source).__name__}. Pass one as out=")
