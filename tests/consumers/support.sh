# shellcheck shell=bash
# Sourced by the tests of each build system, which work on a copy of the examples.

# shellcheck source=tests/support/link.sh
. "$SOURCE_DIR/tests/support/link.sh"
cp -R "$SOURCE_DIR/examples" "$SOURCE_DIR"/tests/import/sources/* .
chmod -R u+w .

# The flags of libcuddev's own build are not a user's.
unset MAKEFLAGS MFLAGS CFLAGS CXXFLAGS CPPFLAGS LDFLAGS NVCCFLAGS CUDAFLAGS CUDAARCHS DESTDIR
export CC=$TEST_CC CXX=$TEST_CXX NVCC=$TEST_NVCC CUDACXX=$TEST_NVCC
export CUDAHOSTCXX=${CUDA_HOST_COMPILER#-ccbin=}
[ "$WANTED_RPATH" = yes ] || export LD_LIBRARY_PATH=$TESTED_LIBDIR

need() {
    local tool
    for tool; do
        command -v "$tool" >/dev/null || skip "$tool is not installed"
    done
}

# runs PROGRAM: a test's own, which exits with 77 if it finds no GPU.
runs() {
    [ -e "$1" ] || skip "it was not built"
    "$1"
}

# prints PATTERN PROGRAM: an example. It may run no kernel only if there is no GPU.
prints() {
    local status=0
    [ -e "$2" ] || skip "it was not built"
    "$2" >example.log 2>&1 || status=$?
    if [ -z "$(gpu_arch)" ] && grep -q 'No kernel ran' example.log; then
        skip "it started, but there is no GPU"
    fi
    expect_text "$1" example.log
    return $status
}

# keeps_registration LIBRARY: no other binary can see its registration symbols.
keeps_registration() {
    [ -e "$1" ] || skip "it was not built"
    nm -D "$1" >exports.txt
    expect_no_text '__cudaRegisterLinkedBinary|__fatbinwrap' exports.txt
}

# configure SOURCE BUILD CMAKE-ARGUMENT...
configure() {
    need cmake
    cmake -S "$1" -B "$2" -DCMAKE_CUDA_ARCHITECTURES="${arch#-arch=sm_}" \
        -Dcuddev_DIR="$TESTED_LIBDIR/cmake/cuddev" "${@:3}"
}

# write_project FOLDER LANGUAGES: the rest of its CMakeLists.txt is on standard input.
write_project() {
    mkdir -p "$1"
    {
        echo "cmake_minimum_required(VERSION 3.20)"
        echo "project(test LANGUAGES $2)"
        cat
    } >"$1/CMakeLists.txt"
}

# cmake_refuses PATTERN COMMAND...: CMake wraps its messages, so the lines are joined first.
cmake_refuses() {
    need cmake
    refuses 'CMake Error' "${@:2}"
    tr -s '\n ' ' ' <"$scratch/refusal.log" >joined.log
    expect_text "$1" joined.log
}
