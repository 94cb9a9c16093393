#!/usr/bin/env bash
# Code from memory in the process's link. sources/modules.c explains the steps.
# shellcheck source=tests/support/dynamic.sh
. "$SOURCE_DIR/tests/support/dynamic.sh"

physics=./libphysics.so
solver=./libsolver.so

# code FILE FLAG...: the file's suffix says what to make.
code() {
    nvcc "$arch" "$quick_dialect" -rdc=true "-${1##*.}" "${@:2}" from-memory.cu -o "$1"
}

# ./opener has no device code, and ./linked starts with both libraries.
build() {
    build_stand_in
    from_source physics physics.cu "-gencode=arch=compute_${gpu:-90},code=lto_${gpu:-90}"
    from_source solver physics.cu '-DSOLVER'
    # shellcheck disable=SC2086
    cc $CUDA_CPPFLAGS "-I$($PKG_CONFIG --variable=includedir libcuddev)" -fPIC -c modules.c
    nvcc "$arch" modules.o "${libs[@]}" -ldl -lpthread -o opener
    nvcc "$arch" modules.o -L. -lphysics -lsolver "${libs[@]}" -ldl -lpthread -o linked
    for kind in cubin ptx fatbin; do
        code work.$kind -DWORK
    done
    code pointer.ptx -DPOINTER
    code one.cubin -DRHS=1
    code ten.ptx -DRHS=10
    code missing.cubin -DMISSING
    code wrong.cubin -DWRONG_RHS
    code wrong.ptx -DWRONG_RHS
    code caller.cubin -DCALLER
    code twice.cubin -DTWICE
}
check "the libraries, programs and code build" build

kind_of_code() {
    start ./opener "load:A:$1:$physics" launch:A:work:5=112 "call:$physics:physics:5=14" \
        launch:A:work:5=116 set:A:offset:7 launch:A:work:5=25 get:A:offset=7 \
        launch:A:add_to_total:4=4 launch:A:add_to_total:5=9 get:A:total=9 destroy:A \
        "call:$physics:physics:5=20"
}
for kind in cubin ptx fatbin; do
    check_both "a kernel in a $kind shares a library's functions and variables" kind_of_code work.$kind
done

with_debugging() {
    code "debug.$1" -DWORK -G
    kind_of_code "debug.$1"
}
check_both "also with -G, as a cubin" with_debugging cubin
check_both "also with -G, as PTX" with_debugging ptx

check_both "the global scope needs no naming" \
    start ./linked load:A:work.cubin launch:A:work:5=112

# way_to_launch HOW CODE SETTER: the constant is written before and after the kernel is held.
way_to_launch() {
    local again=again=128
    [ "$1" != prepared ] || again=prepared:A:work:4=128
    start ./opener "call:$physics:physics:0=2" "call:$physics:$3:3" "load:A:$2:$physics" \
        "$1:A:work:4=118" "call:$physics:$3:4" "$again" "call:$physics:physics:0=16"
}
for how in prepared handle node captured; do
    check_both "$how: it sees a constant that is written later" way_to_launch $how work.cubin set_scale
    check_both "$how: also through the constant's address" way_to_launch $how work.ptx poke_scale
done
check_both "a prepared launch needs no PTX for that" way_to_launch prepared work.cubin poke_scale

# As NVSHMEM's archive does.
address_without_ptx() {
    local bare=./libbare.so
    [ "${gpu:-90}" = 90 ] || skip "only sm_90 code can be rebased"
    if [ ! -e $bare ]; then
        arch=-gencode=arch=compute_90,code=sm_90 from_source bare physics.cu ''
        code look-up.ptx -DLOOK_UP
    fi
    start ./opener "call:$bare:poke_scale:3" "load:A:look-up.ptx:$bare" launch:A:look_up:1=61 \
        "call:$bare:read_kept:1=20" "call:$bare:set_last_in_table:7" "call:$bare:poke_scale:2" \
        prepared:A:look_up:3=15 destroy:A "call:$bare:set_last_in_table:8" "call:$bare:read_kept:3=8"
}
check_both "a library without PTX takes the one address of its constant" address_without_ptx

check_both "a library calls a module's function through a pointer" \
    start ./opener "call:$physics:physics:0=2" "load:A:pointer.ptx:$physics" launch:A:install:0=0 \
    "call:$physics:operate:1=999"

launches_kernels() {
    local archive=${CUDA_LDFLAGS#-L}/libcudadevrt.a
    [ -e "$archive" ] || skip "the folder of libcudadevrt.a is not known"
    code child.cubin -DCHILD
    start ./linked "call:$physics:physics:0=2" load:A:child.cubin=refused \
        "load:A:child.cubin:$archive" launch:A:parent:5=7 prepared:A:parent:5=8
    says "add your toolkit's libcudadevrt.a"
}
check_both "with the device runtime's archive, a module's kernel launches another" launches_kernels

check_both "two modules with the same names keep their own" \
    start ./linked load:A:work.cubin load:B:work.cubin set:A:offset:0 launch:A:work:0=2 \
    launch:B:work:0=104 destroy:A launch:B:work:0=106

check_both "a module starts afresh after a reset" \
    start ./linked load:A:work.cubin set:A:offset:0 launch:A:work:0=2 reset launch:A:work:0=102

second_device() {
    on_stand_in ./linked load:A:one.cubin "call:$solver:solve:0" device:1 launch:A:through_solver:0 \
        replace:B:A:ten.ptx "call:$solver:solve:0" device:0 "call:$solver:solve:0"
    says_times 2 'launch .*solver_kernel.* on device 0'
    [ "$(grep 'launch .*solver_kernel.* on device 0' said.txt | sort -u | wc -l)" = 2 ] ||
        fail "device 0 has kept the function that was replaced"
}
check "a module serves each device, and is replaced on each" second_device

links_only_what_it_reaches() {
    on_stand_in env CUDDEV_TRACE=1 ./linked load:A:work.cubin load:B:pointer.ptx load:C:one.cubin \
        launch:A:work:0
    says_times 1 'linked 2 modules'
    expect_no_text 'has the kernel .*(physics_kernel|solver_kernel|install)' said.txt
    on_stand_in ./linked load:A:work.cubin "call:$physics:physics:0"
    expect_no_text 'has the kernel work' said.txt
}
check "a module's link holds only what it reaches, and no other link holds it" links_only_what_it_reaches

# with_rhs PROGRAM
with_rhs() {
    start CUDDEV_TRACE=1 "$1" "call:$solver:solve:5=refused" "load:A:one.cubin:$solver" \
        "call:$solver:solve:5=7" launch:A:through_solver:5=7 "replace:B:A:ten.ptx:$solver" \
        "call:$solver:solve:5=25" launch:A:through_solver:5=refused destroy:A \
        prepared:B:through_solver:5=25 destroy:B "call:$solver:solve:5=25" \
        "load:C:one.cubin:$solver" "call:$solver:solve:5=7"
    says 'another module has replaced this one'
    for module in A B C; do
        says "^libcuddev-dynamic:   $module: a module"
    done
}
check_both "a plugin calls a module's function, and then its replacement" with_rhs ./opener
check_both "so does a library of the program" with_rhs ./linked

check_both "a handle keeps the function that it had, and a launch gets the new one" \
    start ./linked load:A:one.cubin load:K:caller.cubin handle:K:caller:5=7 replace:B:A:ten.ptx \
    destroy:A prepared:K:caller:5=25 again=7 launch:K:caller:5=25

# refused PATTERN STEP: the solver goes on with the function that it had, and can still get another.
refused() {
    start ./opener "load:A:one.cubin:$solver" "call:$solver:solve:5=7" "$2=refused" \
        "call:$solver:solve:5=7" launch:A:through_solver:5=7 "replace:B:A:ten.ptx:$solver" \
        "call:$solver:solve:5=25"
    says "^status [0-9]+: .*$1"
}
check_both "a missing name is refused" refused \
    'B needs the function absent, which no binary' "replace:B:A:missing.cubin:$solver"
check_both "so is a function of another type" refused \
    'libsolver.so needs the function rhs, but B defines it as one with other' \
    "replace:B:A:wrong.cubin:$solver"
check "so is one in PTX, where the library has machine code" refused 'B defines it as one with other' \
    "replace:B:A:wrong.ptx:$solver"
check "so is a replacement without the function" refused \
    'B cannot replace A, from which .*libsolver.so takes the function rhs' \
    "replace:B:A:work.cubin:$physics:$solver"
check "so is a second module with it" refused \
    'B defines the function rhs, which .*libsolver.so takes from A already' \
    "load:B:ten.ptx:$solver"
check "so is a library's own function" refused 'scaled, which is defined twice' \
    "load:B:twice.cubin:$physics"
check "so is a library that was not named" refused 'name the library that defines it' load:B:work.cubin
check "so is a library that is not there" refused 'libabsent.so: cannot open' load:B:./libabsent.so
check "so is a kernel that is not there" refused 'no kernel absent. It has through_solver' launch:A:absent:0

refused_module_leaves_nothing() {
    on_stand_in ./linked load:A:missing.cubin=refused load:A:wrong.cubin=refused \
        "call:$solver:solve:5=refused" load:A:one.cubin "call:$solver:solve:5"
    says 'libsolver.so needs the function rhs, which no binary'
}
check "a library takes nothing from a module that is refused" refused_module_leaves_nothing

bad_code() {
    local other=$((${gpu:-90} == 80 ? 90 : 80))
    arch=-arch=sm_$other code other.cubin -DRHS=1
    nvcc "$arch" "$quick_dialect" -cubin -DHEAP from-memory.cu -o whole.cubin
    head -c 1000 one.cubin >short.cubin
    head -c 200 work.fatbin >short.fatbin
    echo 'neither code nor data' >words.txt
    : >empty.txt
    on_stand_in ./linked load:{A:other.cubin,B:whole.cubin,C:short.cubin,D:short.fatbin}=refused \
        load:{E:words.txt,F:empty.txt,G,H:-fmad\ perhaps:ten.ptx}=refused load:A:one.cubin \
        "call:$solver:solve:5"
    says "status 12: A has no code for sm_${gpu:-90}: .* has only sm_$other"
    says 'status 1: B is not relocatable'
    says 'status 1: C: corrupt'
    says 'status 1: D: corrupt'
    says 'status 1: E: unrecognised'
    says 'status 1: F: .*empty'
    says 'the module has no code'
    says 'the option -fmad perhaps has a wrong value'
    on_stand_in ./opener load:A:one.cubin=refused
    says 'there is no link to join'
}
check "bad code gets an error that names the cause" bad_code

bad_ptx() {
    need_gpu
    sed 's/add\.s32/addle.s32/' ten.ptx >bad.ptx
    checks_values=yes refused 'the PTX of B cannot be compiled' "replace:B:A:bad.ptx:$solver"
}
check "PTX that does not compile replaces nothing" bad_ptx

with_ir() {
    [ -e work.ltoir ] || code work.ltoir -DWORK -dlto 2>/dev/null || skip "this nvcc writes no bare IR"
    rm -rf "$CUDDEV_CACHE_DIR"
    start CUDDEV_TRACE=1 ./opener "load:A:work.ltoir:$physics" launch:A:work:5=112 \
        "call:$physics:set_scale:3" set:A:offset:7 launch:A:work:5=28 "call:$physics:physics:5=24" ||
        { says 'nvJitLink.* install' && skip "there is no nvJitLink"; }
    says 'optimised 2 kernels'
    expect_no_text 'not inlined' said.txt
    head -c 300 work.ltoir >short.ltoir
    start ./linked load:A:short.ltoir=refused
    says 'the LTO IR of A cannot be compiled: it is damaged'
}
check_both "with IR on both sides, the library's functions are inlined" with_ir

ir_keeps_options() {
    code tiny.ltoir -DTINY -dlto 2>/dev/null || skip "this nvcc writes no bare IR"
    on_gpu ./linked load:A:tiny.ltoir launch:A:halve_tiny:7=4 load:B:--use_fast_math:tiny.ltoir \
        launch:B:halve_tiny:6=0
}
check "IR is compiled with the options that are given" ir_keeps_options

# Nothing in the library itself allocates.
default_heap() {
    if [ ! -e libheap.so ]; then
        code heap.cubin -DHEAP
        with_flags "--libs libcuddev-malloc" library heap physics.o
    fi
    run env CUDDEV_MALLOC_SIZE=256M ./opener load:A:heap.cubin:./libheap.so "$1:A:allocate:64=1" \
        "$1:A:allocate:512=0"
}
for how in launch prepared handle; do
    check "$how: a module allocates from the default heap" with_values default_heap $how
done

# comes_and_goes KERNEL:CODE
comes_and_goes() {
    start ./linked "call:$physics:physics:0=2" "churn:100:$1"
    [ -n "${checks_values:-}" ] || says_times 199 '^unregister image'
    says 'the second half has cost (-[0-9]+|[0-9]|[1-3][0-9]) KiB'
}
check_both "modules that come and go leave nothing behind" comes_and_goes work:work.cubin
check_both "nor do those that a library takes a function from" comes_and_goes through_solver:one.cubin

# Each launch counts once.
check_both "threads replace their modules at once" \
    start ./linked "call:$physics:physics:0=2" threads:25:work:work.cubin "call:$physics:physics:0=204"

example() {
    if [ ! -e example/ode ]; then
        echo '#include <nvrtc.h>
int main(void) { return 0; }' >probe.c
        nvcc probe.c -lnvrtc -o probe || skip "this toolkit has no NVRTC"
        cp -R "$SOURCE_DIR/examples/14-typed-function" example
        chmod -R u+w example
        MAKEFLAGS='' $MAKE -C example NVCC="$TEST_NVCC $CUDA_HOST_COMPILER" NVCCFLAGS="$arch"
    fi
    library_path=example:$library_path:${CUDA_LDFLAGS#-L}
    printf '%s\n' -y 'y +' 'cos(t) * y' | start example/ode
    says 'expected an expression'
    says_times 2 "^y' = "
    [ -n "${checks_values:-}" ] || return 0
    says "= -y takes 1 to 0.367879, and 2 to 0.735759"
    says "y takes 1 to 2.319777, and 2 to 4.639554"
}
check_both "the example gives a solver what is typed" example
