# shellcheck shell=bash
# Sourced by the tests of loading, which need little of nvcc. Each case starts in an empty folder.

# shellcheck source=tests/support/tap.sh
. "$SOURCE_DIR/tests/support/tap.sh"
# shellcheck source=tests/support/findings.sh
. "$SOURCE_DIR/tests/support/findings.sh"

unset -f nvcc
unset PYTHONPATH
PATH=$TESTED_BINDIR:$PATH
export NVCC_PREPEND_FLAGS="$CUDA_HOST_COMPILER -Wno-deprecated-gpu-targets $quick_dialect"
# A launcher such as pyenv's takes longer than the cases.
python=$(python3 -c 'import sys; print(sys.executable)' 2>/dev/null) && PATH=$(dirname "$python"):$PATH

in_empty_folder() {
    rm -rf case && mkdir case && cd case && "$@"
}

scenario() {
    check "${1//_/ }" in_empty_folder "$@"
}

# library FILE SOURCE ARGUMENT...
library() {
    echo "$2" | cc -shared -fPIC -x c - -x none "${@:3}" -Wl,-soname,"${1##*/}" -o "$1"
}

declarations_for() {
    grep -Eo '[A-Za-z_][A-Za-z0-9_]*(\(\)| == 0)' <<<"$1" | sed -E 's/^([^( ]*).*/int \1(void);/' || true
}

# program EXPRESSION ARGUMENT...: ./app returns it.
program() {
    echo "$(declarations_for "$1") int main(void) { return $1; }" | cc -x c - -x none "${@:2}" -o app
}

# extension NAME EXPRESSION ARGUMENT...: NAME.so, which needs none of Python's headers.
extension() {
    [ -n "$python" ] || skip "Python is not installed"
    cat >"$1.c" <<END
$(declarations_for "$2")
void *PyModuleDef_Init(void *);
static struct { long head[5]; const char *name; long rest[7]; } module = {{1}, "${1##*/}"};
int work(void) { return $2; }
void *PyInit_${1##*/}(void) { return PyModuleDef_Init(&module); }
END
    cc -shared -fPIC "$1.c" "${@:3}" -o "$1.so"
}

# cuda_like FILE SONAME FUNCTION...
cuda_like() {
    mkdir -p "$(dirname "$1")"
    printf 'int %s(void) { return 0; }\n' "${@:3}" |
        cc -shared -fPIC -x c - -Wl,--default-symver,-soname,"$2" -o "$1"
}

# toolkit FOLDER VERSION FUNCTION...: it has lib64/libcujit.so.
toolkit() {
    local soname=libcujit.so.${2%%.*}
    cuda_like "$1/lib64/libcujit.so.$2" "$soname" "${@:3}"
    ln -s "libcujit.so.$2" "$1/lib64/$soname"
    ln -s "$soname" "$1/lib64/libcujit.so"
    mkdir "$1/bin" "$1/nvvm" && touch "$1/bin/nvcc"
}

# wheel FOLDER NAME VERSION FUNCTION...: installs nvidia_NAME there.
wheel() {
    local soname=libcu$2.so.${3%%.*}
    cuda_like "$1/nvidia/$2/lib/$soname" "$soname" "${@:4}"
    mkdir "$1/nvidia_$2-$3.dist-info"
    echo "nvidia/$2/lib/$soname,," >"$1/nvidia_$2-$3.dist-info/RECORD"
}
# shellcheck disable=SC2034 # for the scripts that source this
jit_of_wheel=site/nvidia/jit/lib/libcujit.so.12

# The printed fix ends by running the program, which must then succeed.
run_fix_works() {
    printed_fix >fix.sh
    expect_text '^env ' fix.sh
    sh -ex fix.sh
}

mends_run() {
    finds 1 "error[$1]" -- "${@:2}"
    run_fix_works
}
