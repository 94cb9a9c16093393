"""What needs no toolkit."""

import importlib.metadata
import re
import signal
import subprocess
import sys
from pathlib import Path

import cuddev
import pytest

PREFIX = Path(cuddev.get_include()).parent


def fake_nvcc(release: str) -> Path:
    program = Path("nvcc").absolute()
    program.write_text(f"#!/bin/sh\necho 'Cuda compilation tools, release {release}, V0'\n")
    program.chmod(0o755)
    return program


@pytest.mark.parametrize("command", [["cuddev"], [sys.executable, "-m", "cuddev"]])
def test_command_works_without_a_toolkit(
    command: list[str], monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent))
    archive = Path(cuddev.get_library_dir(), "cuddev", "libcuddev_device.a")
    assert "relocatable" in subprocess.check_output([*command, "ls", archive], text=True)
    assert subprocess.run([*command, "doctor", "absent.o"], check=False).returncode == 2
    assert cuddev.get_link_flags()


def test_version_is_the_commands() -> None:
    assert cuddev.__version__ == importlib.metadata.version("cuddev")
    assert cuddev.__version__ in subprocess.check_output(["cuddev", "--version"], text=True)


def test_builds_do_not_inherit_pythons_signals() -> None:
    status = subprocess.check_output(["cuddev", "doctor", "--", "cat", "/proc/self/status"])
    ignored = re.search(rb"SigIgn:\s*(\w+)", status)
    assert ignored and not int(ignored[1], 16) & 1 << (signal.SIGPIPE - 1)


repaired = pytest.mark.skipif(
    not PREFIX.parent.with_name("cuddev.libs").exists(), reason="the wheel is not repaired"
)


@repaired
@pytest.mark.parametrize("binary", ["bin/cuddev", "lib/libcuddev-dynamic.so.1"])
def test_only_the_base_system_is_needed(binary: str) -> None:
    base_system = re.compile(r"lib(c|m|dl|rt|pthread|z|gcc_s|stdc\+\+)\.so")
    listing = subprocess.check_output(["ldd", PREFIX / binary], text=True)
    libraries = re.findall(r"(\S+) => (\S+)", listing)
    assert any("libelf" in name for name, _ in libraries)
    for name, path in libraries:
        assert "cuddev.libs" in path or base_system.match(name)


@repaired
def test_bundled_libraries_have_licences() -> None:
    files = [str(file) for file in importlib.metadata.files("cuddev") or []]
    for library in ("glib", "elf", "jansson", "lz4", "zip", "zstd"):
        assert any(re.search(f"licenses/[^/]*{library}[^/]*/", file) for file in files), library


def test_no_text_names_the_builders_folders() -> None:
    for pattern in ("*.pc", "*.options", "*.cmake", "*.json"):
        for file in PREFIX.rglob(pattern):
            assert not re.search(r"/tmp/|/usr/local/|/opt/", file.read_text()), file


@repaired
def test_doctor_finds_the_package_sound() -> None:
    folders = [PREFIX.parent, PREFIX.parent.with_name("cuddev.libs")]
    said = subprocess.run(["cuddev", "doctor", *folders], capture_output=True, check=True)
    assert said.stderr == b""


def test_older_linker_is_refused(monkeypatch: pytest.MonkeyPatch) -> None:
    old = fake_nvcc("11.8")
    with pytest.raises(cuddev.ToolchainError, match=r"built with CUDA 1\d\.\d.* is of CUDA 11\.8"):
        cuddev.get_link_flags(nvcc=old)
    monkeypatch.setenv("CUDACXX", str(old))
    refusal = subprocess.run(["cuddev-config", "--libs"], capture_output=True, check=False)
    assert refusal.returncode == 1 and b"CUDA 11.8" in refusal.stderr
    assert "-lcuddev" in cuddev.get_link_flags("libcuddev-host")
    assert "-lcuddev_device" in cuddev.get_link_flags(nvcc=fake_nvcc("100.0"))


def test_absent_linker_is_named() -> None:
    with pytest.raises(cuddev.ToolchainError, match="cannot run absent"):
        cuddev.check_toolchain("absent")


@pytest.mark.parametrize(("version", "warns"), [(11080, True), (99000, False)])
def test_older_driver_is_warned_of(
    version: int, warns: bool, monkeypatch: pytest.MonkeyPatch
) -> None:
    source = f"int cuDriverGetVersion(int *version) {{ *version = {version}; return 0; }}"
    build = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", "libcuda.so.1"]
    subprocess.run(build, input=source, text=True, check=True)
    monkeypatch.setenv("LD_LIBRARY_PATH", ".")
    said = subprocess.run(["cuddev-config", "--libs"], capture_output=True, text=True, check=True)
    assert ("driver runs only CUDA 11" in said.stderr) == warns


def test_unknown_package_is_refused() -> None:
    with pytest.raises(ValueError, match=r"no package 'dynamic'; it has .*libcuddev-dynamic"):
        cuddev.get_compile_flags("dynamic")


def test_frameworks_are_imported_only_when_used() -> None:
    script = "import cuddev, sys; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"cuda", "cupy", "numba", "numpy", "torch"} & set(imported)
