#!/bin/sh
# Prints docs/api.md. Run it in the top folder, or through `make api`.
set -eu

cat <<'END'
# API reference

`#include <cuddev.h>` gives all of these but `cuddev/dynamic.h`. C++ also has [`cuddev/heap.hpp`](malloc.md#c). Only kernels can
call a `CUDDEV_DEVICE` function, both kernels and the host can call a `CUDDEV_HOST_DEVICE` one, and the rest are for the host.
This page is made from [the headers](../include/cuddev).
END

for name in status heap malloc launch charconv stdlib stdio string ctype qsort dynamic; do
    printf '\n## cuddev/%s.h\n' "$name"
    # In each paragraph, a comment at the margin becomes text, and what is public a block of code.
    awk '
    function add_text(line) {
        if (line ~ /^(\/\*| \*\/)$/)
            return
        sub(/^(\/\*| \*) ?/, "", line)
        sub(/ ?\*\/$/, "", line)
        if (line ~ /^  / && line !~ /^  - /)
            line = "  " line
        if (line !~ /^    /)
            gsub(/[*<]/, "\\\\&", line)
        text = text line "\n"
    }
    function end_paragraph() {
        sub(/CUDDEV_PRIVATE_GENERIC/, "CUDDEV_HOST_DEVICE", code)
        public = code ~ /cuddev_|CUDDEV_/ && tolower(code) !~ /private/
        if (text != "" && (public || !has_code))
            printf "\n%s", text
        if (public)
            printf "\n```c\n%s```\n", code
        text = code = has_code = ""
    }
    in_body { in_body = $0 != "}"; next }
    in_macro { in_macro = $0 ~ /\\$/; next }
    /^\/\* [A-Z][a-z ]* \*\/$/ { end_paragraph(); gsub(/^...|...$/, ""); printf "\n### %s\n", $0; next }
    /^\/\*/ { if (has_code) end_paragraph(); in_comment = 1 }
    in_comment { in_comment = $0 !~ /\*\/$/; add_text($0); next }
    /^$/ { end_paragraph(); next }
    /^\{$/ { in_body = 1; sub(/\n$/, ";\n", code); next }
    /^#ifndef CUDDEV_.*_H$/ || /^#define CUDDEV_.*_H$/ { next }
    # What stands before the part that is for the host alone is its introduction.
    /^#ifndef __CUDACC_RTC__$/ { next }
    { has_code = 1 }
    /^#define CUDDEV_PRINTF_LIKE/ { in_macro = $0 ~ /\\$/; next }
    /^#define .*\\$/ { in_macro = 1 }
    /^#define CUDDEV_[A-Z0-9_]+[ (]/ || !/^(#|CUDDEV_(BEGIN|END)_DECLS$)/ { code = code $0 "\n" }
    END { end_paragraph() }' "include/cuddev/$name.h"
done
