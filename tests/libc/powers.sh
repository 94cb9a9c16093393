#!/usr/bin/env bash
# shellcheck source=tests/support/tap.sh
. "$SOURCE_DIR/tests/support/tap.sh"

is_current() {
    "$BUILD_DIR/src/libc/generate-powers" >powers.inc
    diff powers.inc "$SOURCE_DIR/src/libc/powers.inc"
}
check "the table of powers is what its generator prints" is_current
