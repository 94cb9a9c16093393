#!/usr/bin/env bash
# Modules are optimised together only where that leaves each with its own options and definitions.
# shellcheck source=tests/support/lto.sh
. "$SOURCE_DIR/tests/support/lto.sh"

# callee NAME FLAG...: builds NAME/libcallee.so, which takes the place of any other with no relink.
callee() {
    mkdir "$1"
    compile "$1/callee.o" pair.cu "${@:2}"
    (cd "$1" && library callee callee.o)
}

# caller NAME FLAG...
caller() {
    compile "$1.o" pair.cu -DCALLER "${@:2}"
    program "$1" "$1.o" -Lusual -lcallee
}

build_all() {
    in_parallel 'cc -c steps.c' build_stand_in "callee usual $with_ptx"
    in_parallel "caller program $with_ptx -DMODE_TYPE=int" "caller unfused $with_ptx -fmad=false" \
        "caller limited $with_machine_code -maxrregcount=32 -lineinfo" \
        "callee biased $with_ptx -DBIAS=2" "callee fast $with_machine_code --use_fast_math" \
        "callee unfused.d $with_ptx -fmad=false" "callee older -gencode=arch=compute_75,code=lto_75" \
        "callee uncached $with_ptx -Xptxas=-dlcm=cg" "callee int $with_ptx -DMODE_TYPE=int" \
        "callee char $with_ptx -DMODE_TYPE=char" "callee ir-saw-75 -gencode=arch=compute_75,code=lto_$number" \
        "arch=-gencode=arch=compute_75,code=sm_$number callee code-saw-75 $with_machine_code"
}

# with FOLDER COMMAND...
with() {
    library_path=$1:$library_path "${@:2}"
}

alike() {
    with usual links ./program biases
    is_inlined 'biased|architecturev|halve|square|crowdPK'
}

namesakes() {
    with biased links ./program biases
    says 'program calls biased\(int\): .*program and biased/libcallee.so each have their own bias\(\)'
    is_called biased
}

stays_call() {
    with "$1" links ./program biases
    says "program calls halve\(float\): $2"
    is_called halve
}

unfused() {
    with unfused.d links ./unfused biases
    is_inlined square
}

limited() {
    with usual links ./limited biases
    is_inlined crowdPK
    readelf -SW image-1.cubin >sections.txt
    expect_text 'debug_line' sections.txt
    cuddev ls --json --symbols image-1.cubin >kernels.json
    expect_text '"registers": 32' kernels.json
    expect_no_text '"registers": (3[3-9]|[4-9][0-9]|[0-9]{3})' kernels.json
}

fits_block() {
    with usual links ./program crowd_in_largest_block
    cuddev ls --json --symbols "$(find . -maxdepth 1 -name 'image-*.cubin' | sort | tail -n 1)" >kernels.json
    grep -A 7 '"name": "crowd_kernel"' kernels.json >kernel.json
    expect_text '"registers": 64' kernel.json
}

# registers_of KERNEL: in the latest link.
registers_of() {
    cuddev ls --json --symbols "$(find . -maxdepth 1 -name 'image-*.cubin' | sort | tail -n 1)" |
        grep -A 7 "\"name\": \"$1\"" | sed -n 's/.*"registers": \([0-9]*\).*/\1/p'
}

unseen_blocks() {
    in_parallel "from_source parts unseen.cu $with_ptx" "compile unseen.o unseen.cu -DCALLER $with_ptx"
    program unseen unseen.o -lparts
    links ./unseen child_in_largest_block
    (($(registers_of seen) > 64)) || fail "inlining has taken few registers, so this shows nothing"
    (($(registers_of child) <= 64)) || fail "the child has too many registers"
    links ./unseen take_function
    (($(registers_of held) <= 64)) || fail "the kernel of the handle has too many registers"
}

# nvJitLink then compiles the PTX, and takes no option from a module.
without_ptxas() {
    mkdir alone
    cp "${CUDA_LDFLAGS#-L}/$jitlink" alone
    export CUDDEV_NVJITLINK=$PWD/alone
    fits_block
    rm -f image-*.cubin
    with usual on_stand_in ./limited biases
    says 'warning: calls between libraries are not inlined: ./limited has options for ptxas'
    is_called halve
}

# Its messages, from which the virtual architecture is read, are worded otherwise.
with_newer_nvjitlink() {
    [ -e "${NVJITLINK_NEWER:-none}/$jitlink" ] || skip "NVJITLINK_NEWER has no nvJitLink of this major version"
    export CUDDEV_NVJITLINK=$NVJITLINK_NEWER
    with usual links ./program biases
    is_inlined halve
    stays_call ir-saw-75 "the IR of ir-saw-75/libcallee.so is from compute_75, but"
    stays_call code-saw-75 "the IR of code-saw-75/libcallee.so is from compute_$number, but"
}

# No GPU is at hand for these, so they are only linked.
other_architecture() {
    mkdir "sm_$1"
    cd "sm_$1"
    cp ../{pair.cu,steps.o} .
    arch=-arch=sm_$1
    local ir=-gencode=arch=compute_$1,code=lto_$1
    nvcc "$arch" --dryrun -c pair.cu 2>/dev/null || skip "this toolkit cannot link with -dlto for sm_$1"
    in_parallel "callee usual $ir" "compile program.o pair.cu -DCALLER $ir"
    program program program.o -Lusual -lcallee
    LD_LIBRARY_PATH=usual:$library_path cuddev prelink program >said.txt 2>&1
    says '5 kernels optimised'
    expect_no_text 'not inlined' said.txt
}

flag() {
    with "$1" links ./program biases
    says 'the optimiser may lay out anew mode\(bool\)::current'
}

dynamic_shared() {
    in_parallel "from_source writer dynamic-shared.cu $with_ptx" \
        "compile alike.o dynamic-shared.cu -DCALLER $with_ptx" \
        "compile unlike.o dynamic-shared.cu -DCALLER -DNAME=cells $with_ptx"
    in_parallel 'program alike alike.o -lwriter' 'program unlike unlike.o -lwriter'
    links ./alike last_written
    is_inlined overwrite
    links ./unlike last_written
    says 'dynamic shared memory is called cells in .*unlike, and words in .*libwriter.so'
    is_called overwrite
}

build_subtle() {
    local exact="$with_ptx -fmad=false"
    in_parallel "from_source subtle subtle.cu '$exact'" "compile names.o subtle.cu -DCALLER=1 $exact" \
        "compile greets.o subtle.cu -DCALLER=2 $exact" "compile waves.o subtle.cu -DCALLER=3 $exact"
    in_parallel 'program names names.o -lsubtle' 'program greets greets.o -lsubtle' 'program waves waves.o -lsubtle'
}

equal_literals() {
    links ./names keep_names
    says 'names calls name\(\): a literal of .*, whose address is kept, cannot be told from one of'
    is_called _Z4namev
    links ./greets greets
    expect_no_text 'not inlined' said.txt
    is_inlined _Z5greeti
}

approximations() {
    links ./waves square
    says 'waves calls wave\(float\): wave\(float\) of ./libsubtle.so uses an approximate instruction'
    is_called _Z4wavef
}

results() {
    quietly_on_gpu ./names keep_names=1 name_is_kept=1
    quietly_on_gpu ./greets greets=1
    says_times 2 '^hello [12]$'
    quietly_on_gpu ./waves same_wave=1 square=1
    with ir-saw-75 quietly_on_gpu ./program "architecture=${number}0"
    with code-saw-75 quietly_on_gpu ./program architecture=750
    quietly_on_gpu ./alike last_written=2
    quietly_on_gpu ./unlike last_written=2
    with usual quietly_on_gpu ./program biases=1101 "architecture=${number}0" flushes=0 crowd=96 \
        crowd_in_largest_block=96
    with biased quietly_on_gpu ./program biases=1201
    with fast quietly_on_gpu ./program flushes=10
    with older quietly_on_gpu ./program "architecture=${number}0"
    with unfused.d quietly_on_gpu ./unfused is_fused=0
    with usual quietly_on_gpu ./unfused is_fused=0
    with unfused.d quietly_on_gpu ./program is_fused=0
    with usual quietly_on_gpu ./limited crowd=96
    with int quietly_on_gpu ./program mode=0 set_mode=5 mode=5
    with char quietly_on_gpu ./program mode=0 set_mode=5 mode=5
}

check "a caller and its callee build in many ways" build_all
check "an inline function that both have alike is no obstacle" alike
check "one with two bodies keeps them" namesakes
check "fast math stays in its module" stays_call fast 'fast/libcallee.so was compiled with -ftz=true -prec-div=false'
check "so does an option of ptxas" stays_call uncached 'uncached/libcallee.so was compiled with -Xptxas=-dlcm=cg'
check "IR of another architecture is not used" stays_call older "older/libcallee.so has lto_75, but the code that runs is sm_$number"
check "nor is IR from an older virtual architecture" stays_call ir-saw-75 \
    "the IR of ir-saw-75/libcallee.so is from compute_75, but the code that runs is from compute_$number"
check "or from a newer one" stays_call code-saw-75 \
    "the IR of code-saw-75/libcallee.so is from compute_$number, but the code that runs is from compute_75"
check "modules with -fmad=false are optimised together" unfused
check "-maxrregcount and -lineinfo hold" limited
check "a replacement is compiled again to fit the block that is launched" fits_block
check "a child and a handle's kernel keep room for the largest block" unseen_blocks
check "that child runs" quietly_on_gpu ./unseen child_in_largest_block=7
check "without ptxas a block still fits, and no option is lost" without_ptxas
check "a newer nvJitLink inlines too" with_newer_nvjitlink
check "replacements link for sm_80" other_architecture 80
check "replacements link for sm_120" other_architecture 120
check "a static byte that the optimiser could make a flag is left to the ordinary code" flag char
check "dynamic shared memory under two names keeps its call" dynamic_shared
check "libraries build that inlining could change" build_subtle
check "equal literals keep a call only if their addresses are kept" equal_literals
check "with -fmad=false, an approximate function is not folded" approximations
check "each of these gives the right result" results
