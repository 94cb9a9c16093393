#!/usr/bin/env bash
# How configure finds a toolkit, reads architectures, and explains what is wrong.
# shellcheck source=tests/support/tap.sh
. "$SOURCE_DIR/tests/support/tap.sh"

unset NVCC NVCCFLAGS CUDA_HOME CUDAARCHS MAKEFLAGS CC CXX
real_nvcc=$(command -v "${TEST_NVCC##* }")

archs() {
    "$SOURCE_DIR/build-aux/cuddev-archs" "$1" "$real_nvcc"
}

archs_are() {
    [ "$(archs "$1")" = "$2" ] || fail "got: $(archs "$1")"
}
for spelling in 90 sm_90 SM_90 sm90 9.0 9.0+PTX ' 90; ' '"90"' $'90\r' '90,sm_90'; do
    check "architecture $(printf %q "$spelling")" archs_are "$spelling" 'compute_90 sm_90'
done
for list in '80-real;75-virtual;90a' 'sm_90a, 8.0-real, compute_75' '9.0a 75-virtual 80-real'; do
    check "architectures $list" archs_are "$list" 'compute_75 sm_80 compute_90a sm_90a'
done
for wrong in 91 9 sm_ 80a 90-fake 'hopper' '90 *' "\$(id)" .; do
    check "no architecture $wrong" refuses "has no architecture .* It has .*80" archs "$wrong"
done
check "an empty list is refused" refuses 'is empty' archs ' ; '

family() {
    nvcc --list-gpu-code | grep -q sm_103 || skip "this toolkit has no family architectures"
    archs_are '100f-real 90-real' 'sm_90 sm_100f'
}
check "architecture 100f" family

all_major() {
    archs all-major >majors.txt
    expect_text '^compute_([0-9]+) sm_\1 (.* )?sm_80 sm_90( |$)' majors.txt
}
check "all-major has PTX for the oldest, and no minor versions" all_major

all() {
    archs all >all.txt
    expect_text '^compute_([0-9]+) sm_\1 (.* )?sm_80 sm_86 ' all.txt
}
check "all has PTX for the oldest, and the minor versions too" all

# fake NAME BODY: a program in ./fake.
fake() {
    mkdir -p "$(dirname "fake/$1")"
    printf '#!/bin/sh\n%s\n' "$2" >"fake/$1"
    chmod +x "fake/$1"
}

native() {
    export PATH=$PWD/fake:$PATH
    fake nvidia-smi 'echo 9.0; echo 8.6; echo 9.0'
    archs_are native 'sm_86 sm_90'
    fake nvidia-smi 'exit 9'
    refuses "'native' needs a GPU" archs native
}
check "native asks the GPUs" native

copy_sources
configure() {
    rm -rf build
    mkdir build
    (cd build && ../source/configure NVCCFLAGS="$CUDA_HOST_COMPILER" "$@")
}

at_home() {
    HOME=$1 "${@:2}"
}

path_without_nvcc=$(tr : '\n' <<<"$PATH" | while read -r folder; do
    [ -e "$folder/nvcc" ] || printf '%s:' "$folder"
done)
no_nvcc() {
    PATH=$path_without_nvcc command -v sed || skip "nvcc is in a system folder"
    PATH=$path_without_nvcc refuses 'no working nvcc through CUDA_HOME=/none' configure CUDA_HOME=/none
    expect_text 'with-cuda=DIR' refusal.log
}
check "no nvcc" no_nvcc
check "a wrong --with-cuda" refuses 'no working nvcc through --with-cuda=/none' \
    configure --with-cuda=/none
fake old/bin/nvcc 'echo "Cuda compilation tools, release 11.8, V11.8.89"'
# The shell leaves a tilde after = alone.
check "a tilde in --with-cuda is the home folder" refuses 'old/bin/nvcc is from CUDA 11.8' \
    at_home "$PWD/fake" configure --with-cuda='~/old'
check "CUDA 11" refuses 'from CUDA 11.8, and 12 or later' configure CUDA_HOME="$PWD/fake/old"
check "an unknown architecture" refuses "no architecture '91'" \
    configure NVCC="$real_nvcc" --with-cuda-arch=90,91

future_compiler() {
    fake g++-99 'exec g++ -U__GNUC__ -D__GNUC__=99 "$@"'
    refuses 'unsupported GNU version' configure NVCC="$real_nvcc" CXX="$PWD/fake/g++-99" NVCCFLAGS=
    expect_text 'name one that this toolkit supports' refusal.log
}
check "a host compiler that nvcc rejects" future_compiler

# As in a distro: nvcc is a script that names no folder, and the runtime is where the compiler looks.
distro_layout() {
    local runtime include
    runtime=$(sed -n 's/^CUDA_LDFLAGS = -L//p' "$BUILD_DIR/Makefile")
    include=$(sed -n 's/^CUDA_CPPFLAGS = -isystem //p' "$BUILD_DIR/Makefile")
    fake usr/bin/nvcc "[ \"\$1\" = --dryrun ] && exit; exec '$real_nvcc' \"\$@\""
    CPATH=$include LIBRARY_PATH=$runtime configure --with-cuda="$PWD/fake/usr/" >configure.log
    expect_text 'CUDA runtime... in the system folders' configure.log
}
check "a distro's layout" distro_layout

honours_settings() {
    mkdir -p links
    ln -sf "$real_nvcc" links/nvcc
    PATH=$PWD/links:$PATH CUDAARCHS='90-virtual 80-real' configure --disable-rpath \
        CC="$TEST_CC -DBY_CC" CXX="env $TEST_CXX -Wall" \
        CFLAGS=-DBY_CFLAGS CXXFLAGS=-Wp,-DBY_CXXFLAGS NVCCFLAGS=-DBY_NVCCFLAGS LDFLAGS=-Wl,-O1
    expect_text '^CUDDEV_RPATH = no$' build/Makefile
    # Only the oldest architecture's IR serves them all.
    expect_text '^CUDA_GENCODE_LTO = .*code=lto_80$' build/Makefile
    $MAKE -C build V=1 src/host/format.lo
    $MAKE -C build -n -B -o Makefile -o .cuda-deps/settings V=1 libcuddev.la >make.log
    expect_text 'DBY_CC .*-DBY_CFLAGS .*src/host/heap.c' make.log
    expect_text "format.cu .*-ccbin=.*code=sm_80 .*-DBY_NVCCFLAGS" make.log
    expect_text 'mode=link .*-Wl,-O1' make.log
}
check "a link to nvcc, CUDAARCHS, compilers and flags are honoured" honours_settings
