"""libcuddev-dynamic.so through ctypes."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import os
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_uint, c_void_p
from typing import Any

from ._installation import CUDA_VERSION, PREFIX
from ._library import Error, Status

_SONAME = "libcuddev-dynamic.so.1"
_RESULT = POINTER(c_void_p)
_PARAMETERS: dict[str, list[type]] = {
    "expect": [c_char_p],
    "module_create": [_RESULT, c_char_p],
    "module_add_code": [c_void_p, c_char_p, c_size_t, c_int, POINTER(c_char_p)],
    "module_add_library": [c_void_p, c_char_p],
    "module_load": [c_void_p, c_void_p],
    "module_get_kernel": [c_void_p, c_char_p, _RESULT],
    "module_get_address": [c_void_p, c_char_p, _RESULT, POINTER(c_size_t)],
    "module_get_handle": [c_void_p, c_void_p, _RESULT],
    "module_prepare_launch": [c_void_p, c_void_p, c_void_p, c_uint, _RESULT, _RESULT],
    "module_destroy": [c_void_p],
    "last_error": [],
}


@functools.cache
def _loaded() -> ctypes.CDLL:
    """A process has one, which an extension may have brought from elsewhere."""
    try:
        return ctypes.CDLL(_SONAME, mode=os.RTLD_NOLOAD)
    except OSError:
        return ctypes.CDLL(str(PREFIX / "lib" / _SONAME))


@functools.cache
def function(name: str) -> Any:
    found = getattr(_loaded(), f"cuddev_dynamic_{name}")
    found.argtypes = _PARAMETERS[name]
    found.restype = {"last_error": c_char_p, "module_destroy": None}.get(name, c_int)
    return found


def call(name: str, *arguments: object) -> None:
    status = function(name)(*arguments)
    if status != 0:
        raise Error(os.fsdecode(function("last_error")()), Status(status))


def encode(text: str | bytes) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise ValueError(f"{text!r} has a null byte")
    return encoded


def open_library(path: str) -> None:
    """For good, since its device variables would end with it."""
    _loaded()
    try:
        ctypes.CDLL(path, mode=os.RTLD_LAZY)
    except OSError as error:
        if f"libcudart.so.{CUDA_VERSION.split('.')[0]}" not in str(error):
            raise
        # It would have opened after the import of a framework, which brings the runtime.
        with contextlib.suppress(ImportError, RuntimeError):
            from cuda import pathfinder

            pathfinder.load_nvidia_dynamic_lib("cudart")
        ctypes.CDLL(path, mode=os.RTLD_LAZY)
