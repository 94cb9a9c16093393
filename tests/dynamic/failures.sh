#!/usr/bin/env bash
# What cannot be linked or shared is refused by name, and spoils nothing else. Each case runs on the
# GPU, or else on the stand-in.
# shellcheck source=tests/support/dynamic.sh
. "$SOURCE_DIR/tests/support/dynamic.sh"

build_all() {
    build_diamond
    build_stand_in
}
check "the diamond builds" build_all

# Where there is a GPU, standard output says how the kernels run on it.
is_healthy() {
    LD_LIBRARY_PATH=$library_path cuddev doctor "$@" 2>said.txt || fail "$(cat said.txt)"
    [ ! -s said.txt ] || fail "$(cat said.txt)"
}
check "the doctor passes a healthy program and its plugin" is_healthy program libplugin.so
check "it passes plugins of a program without CUDA" is_healthy libleft.so libplugin.so
check "it passes a library that calls its program" is_healthy libbase.so
read -ra nvcc_words <<<"$TEST_NVCC $CUDA_HOST_COMPILER $arch"
check "it passes a healthy link" is_healthy -- "${nvcc_words[@]}" program.o steps.o -L. -lleft -lright \
    -lbase "${libs[@]}" -o again

forgotten_library() {
    refuses 'error.unresolved-at-run-time.: again needs the function right_add' \
        cuddev doctor -- "${nvcc_words[@]}" program.o steps.o -L. -lleft -lbase "${libs[@]}" -o again
    refuses 'undefined reference to .main' \
        cuddev doctor -- "${nvcc_words[@]}" program.o -L. -lleft -lbase "${libs[@]}" -o again
    expect_no_text 'device-code-in-shared-library' "$scratch/refusal.log"
}
check "it names a forgotten library, and blames no other failure on device code" forgotten_library

# The stand-in's kernels all give 0.
start() {
    if [ -n "$gpu" ]; then
        run "$@"
    else
        mapfile -t steps < <(printf '%s\n' "$@" | sed -E 's/=[0-9]+$/=0/')
        on_stand_in "${steps[@]}"
    fi
}

one_message() {
    says_times 1 '^libcuddev-dynamic: '
    says "^libcuddev-dynamic: error: .*$1.*The way out: .*$2"
}

# predicts FINDING FILE...: the doctor says what the run has just said.
predicts() {
    local cause status=0
    cause=$(sed -n 's/^libcuddev-dynamic: error: .* \(needs\|has no\) \(.*\)\. The way out.*/\2/p' said.txt)
    [ -n "$cause" ] || fail "the run gave no cause"
    LD_LIBRARY_PATH=$library_path cuddev doctor "${@:2}" >said.txt 2>&1 || status=$?
    cat said.txt
    [ "$status" = 1 ] || fail "exit status $status"
    says_times 1 '^(error|warning|note)\['
    says "^error\\[$1\\]"
    [ "$1" = unresolved-at-run-time ] || grep -F "${cause%%, *}" said.txt
}

faulty() {
    from_source faulty faulty.cu "-DFAULT=$1 ${*:2}" -lbase
}

# as_plugin CAUSE WAY-OUT: libfaulty is opened before the first launch, and after it.
as_plugin() {
    local spoiled=libfaulty.so:spoiled=-98
    start ./program open=libfaulty.so add=12 $spoiled libfaulty.so:sound=17 $spoiled add=19 \
        print_last_error
    one_message "$@"
    says "^last error: .*$1"
    start ./program add=12 open=libfaulty.so $spoiled libfaulty.so:sound=17 add=19
    one_message "$@"
}

missing() {
    faulty MISSING "$@"
    as_plugin 'libfaulty.so needs the [a-z ]+ physics::[a-z]+(\([a-z, *]+\))?, which no' \
        'link .*libfaulty.so with the library that defines it'
    predicts unresolved-at-run-time program libfaulty.so
    says 'libfaulty.so needs the [a-z ]+ physics::'
    CUDA_MODULE_LOADING=EAGER start ./program open=libfaulty.so libfaulty.so:sound=15
}
check "a missing symbol" in_copy missing
check "a missing symbol with -G" in_copy missing -G
check "a missing symbol in PTX" in_copy missing -arch=compute_75

wrong_size() {
    faulty WRONG_SIZE
    as_plugin 'libfaulty.so needs the device variable counter, but .*libbase.so defines it as 4 bytes instead of 16' \
        'declare it once'
    predicts declaration-mismatch program libfaulty.so
}
check "a variable of another size" in_copy wrong_size

wrong_parameters() {
    faulty WRONG_PARAMETERS
    as_plugin 'needs the function count_in_file\(\), but .*libbase.so defines it as one with other' \
        'declare it once'
    predicts declaration-mismatch program libfaulty.so
}
check "a function of another type" in_copy wrong_parameters

defined_twice() {
    local cause='the function scaled\(int\), which is defined twice: in .*lib(base|faulty).so and in'
    faulty TWICE
    start ./program open=libfaulty.so left_scale=22 libfaulty.so:spoiled=-98 libfaulty.so:sound=-98 add=12
    one_message "libfaulty.so needs $cause" 'keep one definition'
    start ./host open=libfaulty.so libfaulty.so:spoiled=-98 open=libplugin.so libplugin.so:plugin_scale=22
    one_message "libfaulty.so needs $cause" 'keep one definition'
    link_program -lfaulty
    start ./program left_state=41 left_scale=-98
    one_message "lib(left|base).so needs $cause" 'keep one definition'
    predicts multiple-definition program
}
check "a symbol that is defined twice" in_copy defined_twice

other_gpu() {
    local other=80
    ((${gpu:-90} / 10 != 8)) || other=75
    arch="-gencode=arch=compute_$other,code=sm_$other" from_source right user.cu -DSIDE=right -lbase
    start ./program left_add=12 add=-98 right_add=-98 right_state=-98 base_add=13
    one_message "libright.so has no code for sm_${gpu:-90}: the module that defines right_.* has only sm_$other" \
        "libright.so with -arch=sm_${gpu:-90}"
    predicts architecture-mismatch program
}
check "a module with no code for this GPU" in_copy other_gpu

cannot_be_linked() {
    faulty TOO_MANY_CONSTANTS
    start ./program open=libfaulty.so add=12 libfaulty.so:sound=-98 libfaulty.so:spoiled=-98 \
        open=libplugin.so libplugin.so:plugin_add=14 add=16
    one_message 'the device code of .*libfaulty.so cannot be linked: .*constant' 'cuddev prelink'
    cuddev doctor program libfaulty.so 2>said.txt
    says 'warning.constant-memory-limit'
    refuses 'constant' cuddev prelink program libfaulty.so
}
check "a plugin that the linker refuses" in_copy cannot_be_linked

out_of_scope() {
    library plugin plugin.o
    from_source hook user.cu '-DSIDE=with -DWITH_HOOK=3' -lbase
    start ./host global=libbase.so open=libplugin.so libplugin.so:plugin_add=12 \
        libbase.so:base_ticket=1001 libplugin.so:plugin_ticket=1003 libbase.so:call_hook=-98 \
        open=libhook.so libbase.so:call_hook=15
    one_message 'libbase.so needs the function hook\(int\)' 'link '
    cc steps.o -Wl,--no-as-needed -L. -lbase -Wl,-rpath-link,"$library_path" -ldl -o host
    start ./host open=libhook.so libbase.so:call_hook=-98 global=libhook.so libbase.so:call_hook=15
}
check "a plugin's definition is seen only where ld.so would see it" in_copy out_of_scope

own_runtime() {
    library plugin plugin.o -lbase -lcudart_static
    refuses 'error.cuda-runtimes-differ.: libplugin.so needs' cuddev doctor program libplugin.so
    need_gpu
    start ./program add=12 open=libplugin.so libplugin.so:plugin_add=-98 add=14
    one_message 'libplugin.so needs the function add\(int\) of .*libbase.so, but their CUDA runtimes differ' \
        'without -lcudart_static'
}
check "a plugin with a CUDA runtime of its own" in_copy own_runtime

handle_of_late_kernel() {
    start ./program add=12 left_scale_as_handle=0 open=libplugin.so \
        libplugin.so:plugin_scale_as_handle=-98 libplugin.so:plugin_scale=22
    one_message 'kernel read_scale.* of .*libplugin.so reads the constant variable scale' 'capture its launch'
}
check "a handle of a late kernel that reads a constant" handle_of_late_kernel

graph_with_pointers() {
    from_source late user.cu '-DSIDE=late -DWITH_POINTERS=5' -lbase
    start ./program areas_as_handle=0 open=liblate.so liblate.so:late_add_circle=0 base_areas=500 \
        areas_as_handle=0
    says_times 1 '^libcuddev-dynamic: '
    says 'warning: a graph or a handle holds sum_areas.* before .*liblate.so .* use radius'
}
check "a kept kernel that a late plugin's pointers would mislead" in_copy graph_with_pointers

moved_shared_memory() {
    from_source base base.cu -DSHARED_IN_VIRTUAL
    from_source late user.cu '-DSIDE=late -DWITH_POINTERS=5 -DSHARED_IN_VIRTUAL' -lbase
    start ./program add_square=0 open=liblate.so liblate.so:late_add_circle=-98 \
        liblate.so:late_areas=-98 liblate.so:late_add=12 base_areas=18
    one_message 'liblate.so came after the first link .* square::area' 'before any kernel'
    from_source later user.cu '-DSIDE=later -DWITH_POINTERS=6' -lbase
    start ./program add_square=0 open=liblate.so liblate.so:late_add=12 open=liblater.so \
        liblater.so:later_add_circle=0 base_areas=618
    start ./program open=liblate.so add_square=0 liblate.so:late_add_circle=0 base_areas=518
}
check "old code that a new link would change" in_copy moved_shared_memory

without_gpu() {
    CUDA_VISIBLE_DEVICES='' run ./program add left_host_total=0
    says 'add gave -[1-9]'
    says 'error: managed variables have no values: there is no usable GPU'
}
check "with no GPU, CUDA's own error comes back" without_gpu
