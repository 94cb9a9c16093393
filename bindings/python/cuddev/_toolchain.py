"""Flags for nvcc, and whether the nvcc and the driver at hand can use the archives."""

from __future__ import annotations

import ctypes
import os
import re
import shutil
import subprocess
import warnings
from collections.abc import Sequence
from pathlib import Path

from ._installation import CUDA_VERSION, recorded_flags

_BUILT_WITH = tuple(int(number) for number in CUDA_VERSION.split("."))
_VISIBLE_SYMBOLS = "-device-entity-has-hidden-visibility=false"


class ToolchainError(RuntimeError):
    """The device archives are newer than the nvcc that is to link them."""


class DriverWarning(UserWarning):
    """This machine's driver cannot run what is built here, though another machine's may."""


def _find_nvcc() -> str | None:
    for variable in ("NVCC", "CUDACXX"):
        if program := shutil.which(os.environ.get(variable, "")):
            return program
    for variable in ("CUDA_HOME", "CUDA_PATH"):
        folder = os.environ.get(variable)
        if folder and (program := shutil.which(Path(folder, "bin", "nvcc"))):
            return program
    return shutil.which("nvcc")


def _release_of(nvcc: str | os.PathLike[str] | None) -> tuple[int, int] | None:
    if nvcc is None:
        return None
    try:
        answer = subprocess.run([nvcc, "--version"], capture_output=True, check=False)
    except OSError as error:
        raise ToolchainError(f"cannot run {nvcc}: {error.strerror}") from error
    release = re.search(rb"release (\d+)\.(\d+)", answer.stdout)
    if release is None:
        raise ToolchainError(f"{nvcc} does not answer --version as nvcc does")
    return int(release[1]), int(release[2])


def _major_version_of_driver() -> int | None:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    version = ctypes.c_int()
    # This call creates no context. A toolkit's stub fails it.
    if driver.cuDriverGetVersion(ctypes.byref(version)) != 0:
        return None
    return version.value // 1000


def _check_linker(nvcc: str | os.PathLike[str] | None) -> None:
    release = _release_of(nvcc)
    if release is not None and release < _BUILT_WITH:
        raise ToolchainError(
            f"cuddev's device archives were built with CUDA {CUDA_VERSION}, and {nvcc} is of CUDA "
            f"{release[0]}.{release[1]}, whose linker refuses newer code. Use a newer toolkit, or "
            "build cuddev with this one: pip install --force-reinstall --no-binary cuddev cuddev"
        )


def check_toolchain(nvcc: str | os.PathLike[str] | None = None) -> None:
    """Raise ToolchainError if nvcc is too old, and issue a DriverWarning if the driver is.

    The default nvcc is that of NVCC, CUDACXX, CUDA_HOME, CUDA_PATH or PATH. It is no fault if
    there is none, or no driver.
    """
    _check_linker(nvcc or _find_nvcc())
    driver = _major_version_of_driver()
    if driver is not None and driver < _BUILT_WITH[0]:
        warnings.warn(
            f"cuddev was built with CUDA {CUDA_VERSION}, and this machine's driver runs only CUDA "
            f"{driver}. Update the driver, or build cuddev with CUDA {driver}",
            DriverWarning,
            stacklevel=2,
        )


def _each(packages: str | Sequence[str]) -> list[str]:
    """As for pkg-config, one text may hold several names."""
    texts = [packages] if isinstance(packages, str) else packages
    names = [name for text in texts for name in text.replace(",", " ").split()]
    if not names:
        raise ValueError("no package is named")
    return list(dict.fromkeys(names))


def get_compile_flags(
    packages: str | Sequence[str] = "libcuddev", *, nvcc: str | os.PathLike[str] | None = None
) -> list[str]:
    """The flags with which nvcc compiles a user of the packages, which are pkg-config names."""
    names = _each(packages)
    flags = [flag for name in names for flag in recorded_flags(name, "cflags")]
    # A build with CUDA 12 does not know that CUDA 13 hides kernels from other libraries.
    if "libcuddev-dynamic" in names and _VISIBLE_SYMBOLS not in flags:
        release = _release_of(nvcc or _find_nvcc())
        if release is not None and release >= (13, 0):
            flags.append(_VISIBLE_SYMBOLS)
    return list(dict.fromkeys(flags))


def get_link_flags(
    packages: str | Sequence[str] = "libcuddev", *, nvcc: str | os.PathLike[str] | None = None
) -> list[str]:
    """The flags with which nvcc links a user of the packages. It calls check_toolchain first."""
    names = _each(packages)
    flags = [flag for name in names for flag in recorded_flags(name, "libs")]
    # nvlink refuses device code after this library, so only the last mention stays.
    while flags.count("-lcudadevrt") > 1:
        flags.remove("-lcudadevrt")
    # The host library is linked by the host's linker alone.
    if names != ["libcuddev-host"]:
        check_toolchain(nvcc)
    return flags
