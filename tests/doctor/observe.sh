#!/usr/bin/env bash
# The doctor sees the real tools behind any command, and is otherwise not there.
# shellcheck source=tests/support/doctor.sh
. "$SOURCE_DIR/tests/support/doctor.sh"

need() {
    command -v "$1" >/dev/null || skip "$1 is not installed"
}

behind_a_script() {
    printf '#!/bin/sh\nenv -i PATH="%s" "%s" %s "$@"\n' "$PATH" "$(command -v nvcc)" "$plain_flags $arch" >site-cc
    chmod +x site-cc
    mends input-not-device-linked nice -n 5 ./site-cc app.o -Xlinker libtriple.a -o app
    is_proved
}
scenario behind_a_script

in_a_parallel_make() {
    mkdir sub
    mv ./*.o ./*.a sub
    printf '%s\n' 'all: good bad' "good: ; nvcc $arch app.o lib.o -o good" \
        "bad: ; nvcc $arch app.o -Xlinker lib.o -o bad" >sub/Makefile
    diagnoses input-not-device-linked make -j2 -C sub
    says '^  in: .*/sub$'
    finds 1 'error[input-not-device-linked]' sub
    fix_works
    [ -x sub/bad ] || fail "the fix ran in another folder"
}
scenario in_a_parallel_make

a_probe_that_fails_is_not_the_cause() {
    printf 'nvcc %s app.o -o probe\nexit 0\n' "$arch" >configure
    is_healthy sh configure
    finds 1 'note[unexplained-failure]' -- sh -c 'sh configure; exit 3'
}
scenario a_probe_that_fails_is_not_the_cause

# As pip does with a package's sources.
a_folder_that_is_removed() {
    cat >build <<END
folder=\$(mktemp -d "$PWD/work-XXXXXX")
trap 'rm -r "\$folder"' EXIT
mv app.o lib.o "\$folder" && cd "\$folder" && nvcc $arch -dlink app.o -o dlink.o
END
    diagnoses input-not-device-linked sh build
    says 'has since removed .*/work-'
    is_proved
}
scenario a_folder_that_is_removed

make_removes_its_intermediate_files() {
    mv entry.o first.in
    printf '%s\n' 'all: first' '%.o: %.in ; cp $< $@' "%: %.o ; g++ main.o \$< lib.o ${runtime[*]} -o \$@" >Makefile
    diagnoses missing-device-link make -r
    says 'has since removed .*/first.o'
    is_proved
}
scenario make_removes_its_intermediate_files

as_another_user() {
    need setpriv
    local as_nobody=()
    [ "$(id -u)" != 0 ] || as_nobody=(setpriv --reuid=65534 --regid=65534 --clear-groups)
    cp "$(command -v cuddev)" .
    chmod a+rx "$scratch"
    chmod -R a+rwX .
    # Through a shell, because setpriv itself can still reach what only root can.
    "${as_nobody[@]}" sh -c "'$(command -v nvcc)' --version" || skip "that user cannot run nvcc"
    refuses '^  proved: ' "${as_nobody[@]}" ./cuddev doctor -- sh -c "nvcc $arch app.o -o program; exit"
}
scenario as_another_user

a_response_file_that_is_removed() {
    echo "main.o entry.o lib.o ${runtime[*]}" >gone.rsp
    mends missing-device-link sh -c 'g++ @gone.rsp -o app || { rm gone.rsp; exit 1; }'
}
scenario a_response_file_that_is_removed

fortran_driver() {
    need gfortran
    mends missing-device-link gfortran main.o entry.o lib.o "${runtime[@]}" -lstdc++ -o app
}
scenario fortran_driver

# The archive comes first, which only GNU ld minds. The true fault is another.
order_is_not_blamed() {
    need "ld.$1"
    nvcc "$arch" -dlink entry.o lib.o -o dlink.o
    mends missing-cudart g++ "-fuse-ld=$1" libtriple.a main.o entry.o dlink.o -o app
}
scenario order_is_not_blamed lld
scenario order_is_not_blamed mold

meson_folder() {
    need meson
    printf '%s\n' "project('case', 'cuda')" \
        "executable('app', 'app.cu', 'lib.cu', link_args: ['$arch'], cuda_args: ['$arch']" ")" >meson.build
    NVCC_PREPEND_FLAGS=$plain_flags meson setup build
    finds 1 'error[caller-not-relocatable]' build
    says "in the target 'app'"
    says "cuda_args: \['-rdc=true'\]"
    sed -i "s/cuda_args: \[/&'-rdc=true', /" meson.build
    finds 0 '' build
}
scenario meson_folder

# Under another tracer the doctor cannot watch, and goes by the command's words.
where_watching_is_refused() {
    need strace
    strace -f -o /dev/null true || skip "strace does not work here"
    refuses 'error\[input-not-device-linked\]' strace -f -e trace=none -o /dev/null \
        cuddev doctor --quick -- nice -n 5 nvcc "$arch" app.o -Xlinker lib.o -o program
    need ld.lld
    nvcc "$arch" -dlink entry.o lib.o -o dlink.o
    refuses 'error\[missing-cudart\]' strace -f -e trace=none -o /dev/null \
        cuddev doctor --quick -- g++ -fuse-ld=lld libtriple.a main.o entry.o dlink.o -o program
    expect_no_text link-order "$scratch/refusal.log"
}
scenario where_watching_is_refused

leak_sanitizer_still_works() {
    echo 'int main(void) { return 0; }' | cc -fsanitize=address -x c - -o checked || skip "no AddressSanitizer"
    ./checked || skip "AddressSanitizer does not work here"
    is_healthy sh -c './checked && ./checked'
}
scenario leak_sanitizer_still_works

output_is_unchanged() {
    cuddev doctor -- sh -c 'echo 1; echo 2 >&2; echo 3; cat' <<<4 >said.txt 2>&1
    [ "$(xargs <said.txt)" = '1 2 3 4' ] || fail "$(cat said.txt)"
}
scenario output_is_unchanged

predictions_stay_out_of_the_commands_output() {
    cuddev doctor --gpu "${arch#*=}" -- sh -c "nvcc $arch app.o lib.o -o program && echo made" \
        >output.txt 2>said.txt
    says 'kernel.* from machine code'
    [ "$(cat output.txt)" = made ] || fail "$(cat output.txt)"
}
scenario predictions_stay_out_of_the_commands_output

colour_is_kept() {
    need script
    echo 'int broken = ;' >broken.c
    TERM=xterm script -qc 'cuddev doctor -- cc -c broken.c' /dev/null >said.txt || true
    says $'\e\\[[0-9;]*m.*error'
}
scenario colour_is_kept

a_daemon_is_not_waited_for() {
    timeout 20 cuddev doctor -- sh -c 'sleep 60 & echo $! >daemon.pid'
    expect_no_text '^TracerPid:\s*[1-9]' "/proc/$(cat daemon.pid)/status"
    kill "$(cat daemon.pid)"
}
scenario a_daemon_is_not_waited_for

# ends_cleanly ARGUMENT...: ./slow stands in for a compiler that has a child of its own.
ends_cleanly() {
    printf '#!/bin/sh\nsleep 60 &\necho $! >child.pid\nwait\n' >slow
    chmod +x slow
    mkdir temporary
    TMPDIR=$PWD/temporary AR=./slow cuddev "$@" &
    local pid=$! status=0
    timeout 60 sh -c 'until [ -s child.pid ]; do sleep 0.1; done'
    kill -TERM $pid
    wait $pid || status=$?
    [ $status = 143 ] || fail "exit status $status"
    ! grep -qs '^State:\s*[RStT]' "/proc/$(cat child.pid)/status" || fail "the child runs on"
    rmdir temporary
}
scenario ends_cleanly doctor -- ./slow

# The linker fails at once. The doctor's own run of it, while the shell waits, is what hangs.
ends_cleanly_during_an_experiment() {
    mkdir tools
    printf '#!/bin/sh\ncase "$*" in */cuddev-*) exec ./slow ;; esac\nexec %s "$@"\n' "$(command -v ld)" >tools/ld
    chmod +x tools/ld
    ends_cleanly doctor -- sh -c "g++ -Btools main.o entry.o lib.o ${runtime[*]} -o program; exit"
}
scenario ends_cleanly_during_an_experiment
scenario ends_cleanly import -o libmerged.a lib.o
