"""The `cuddev-config` script, which gives a shell what the package gives a build script."""

import argparse
import shlex
import sys

import cuddev


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="cuddev-config", description="Prints the folders and flags of the cuddev package."
    )
    parser.add_argument("packages", nargs="*", default="libcuddev", help="pkg-config names")
    parser.add_argument("--cflags", action="store_true", help="nvcc's flags for compiling")
    parser.add_argument("--libs", action="store_true", help="nvcc's flags for linking")
    parser.add_argument("--pkgconfigdir", action="store_true", help="for PKG_CONFIG_PATH")
    parser.add_argument("--cmakedir", action="store_true", help="for cuddev_DIR")
    wanted = parser.parse_intermixed_args()
    if not (wanted.cflags or wanted.libs or wanted.pkgconfigdir or wanted.cmakedir):
        parser.error("say what to print")

    flags = []
    try:
        if wanted.cflags:
            flags += cuddev.get_compile_flags(wanted.packages)
        if wanted.libs:
            flags += cuddev.get_link_flags(wanted.packages)
    except (ValueError, cuddev.ToolchainError) as error:
        sys.exit(f"cuddev-config: {error}")
    if flags:
        print(shlex.join(flags))
    if wanted.pkgconfigdir:
        print(cuddev.get_pkgconfig_dir())
    if wanted.cmakedir:
        print(cuddev.get_cmake_dir())
