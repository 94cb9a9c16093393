#!/usr/bin/env bash
# The example for Meson.
# shellcheck source=tests/consumers/support.sh
. "$SOURCE_DIR/tests/consumers/support.sh"

with_meson() {
    need meson ninja
    local flags="$arch $CUDA_HOST_COMPILER"
    meson setup build examples/08-meson -Dcuda_args="$flags" -Dcuda_link_args="$flags"
    meson compile -C build
}
check "Meson: links" with_meson
check "Meson: runs" prints 'up to 1000\.25\.' build/sum
