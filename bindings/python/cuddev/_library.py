"""libcuddev.so through ctypes, and its statuses as exceptions."""

from __future__ import annotations

import ctypes
import enum
import functools
from ctypes import POINTER, c_char_p, c_int, c_longlong, c_size_t, c_uint, c_void_p

from ._installation import PREFIX

_LISTED_LEAKS = 16


class Status(enum.IntEnum):
    """The values of cuddev_status."""

    OK = 0
    INVALID_ARGUMENT = 1
    NO_DRIVER = 2
    NO_DEVICE = 3
    OUT_OF_MEMORY = 4
    VERSION = 5
    CUDA = 6
    QUEUE_FULL = 7
    NO_NUMBER = 8
    RANGE = 9
    NO_ROOM = 10
    HEAP_FAULT = 11
    LINK = 12


class Error(RuntimeError):
    """A call into libcuddev or CUDA failed."""

    def __init__(self, message: str, status: Status = Status.CUDA) -> None:
        super().__init__(message)
        self.status = status


class HeapStats(ctypes.Structure):
    _fields_ = [
        ("capacity_bytes", c_size_t),
        ("used_bytes", c_size_t),
        ("live_blocks", c_size_t),
        ("largest_free_bytes", c_size_t),
        ("peak_bytes", c_size_t),
        ("refused_calls", c_size_t),
        ("largest_refused_bytes", c_size_t),
        ("faults", c_size_t),
        ("obstacle", c_int),
    ]


class Leak(ctypes.Structure):
    _fields_ = [("block", c_void_p), ("bytes", c_size_t)]


class HeapReport(ctypes.Structure):
    _fields_ = [
        ("faults", c_size_t),
        ("first_fault", c_int),
        ("fault_pointer", c_void_p),
        ("fault_thread_block", c_longlong),
        ("fault_thread", c_longlong),
        ("leaked_blocks", c_size_t),
        ("leaked_bytes", c_size_t),
        ("leaks", Leak * _LISTED_LEAKS),
    ]


_CREATE_IN: list[type] = [POINTER(c_void_p), c_void_p, c_size_t, c_uint]
# The capacity, the count on the device, the result and the stream.
_END_OF_A_JOB = [c_size_t, c_void_p, c_void_p, c_void_p]
_PARAMETERS: dict[str, list[type]] = {
    "cuddev_heap_create_versioned": [POINTER(c_void_p), c_size_t, c_uint],
    "cuddev_heap_create_in_versioned": _CREATE_IN,
    "cuddev_heap_create_checked_versioned": _CREATE_IN,
    "cuddev_heap_create_growable_versioned": [
        POINTER(c_void_p),
        c_size_t,
        c_size_t,
        c_uint,
        c_uint,
    ],
    "cuddev_heap_grow": [c_void_p, c_size_t],
    "cuddev_heap_trim": [c_void_p, c_size_t],
    "cuddev_heap_destroy": [c_void_p],
    "cuddev_heap_reset": [c_void_p, c_void_p],
    "cuddev_heap_get_stats_sized": [c_void_p, POINTER(HeapStats), c_size_t, c_void_p],
    "cuddev_heap_check_sized": [c_void_p, POINTER(HeapReport), c_size_t, c_void_p],
    "cuddev_sort": [c_void_p, c_int, c_void_p, *_END_OF_A_JOB],
    "cuddev_sort_pairs": [c_void_p, c_int, c_void_p, c_void_p, *_END_OF_A_JOB],
    "cuddev_scan": [c_void_p, c_int, c_void_p, c_void_p, *_END_OF_A_JOB],
    "cuddev_sum": [c_void_p, c_int, c_void_p, c_void_p, *_END_OF_A_JOB],
}


def _open() -> ctypes.CDLL:
    return ctypes.CDLL(str(PREFIX / "lib" / "libcuddev.so.1"))


@functools.cache
def _loaded() -> ctypes.CDLL:
    library = _open()
    for name, parameters in _PARAMETERS.items():
        getattr(library, name).argtypes = parameters
    library.cuddev_last_error.restype = c_char_p
    return library


def call(function: str, *arguments: object) -> None:
    library = _loaded()
    status = Status(getattr(library, function)(*arguments))
    if status != Status.OK:
        raise Error(library.cuddev_last_error().decode(errors="replace"), status)
