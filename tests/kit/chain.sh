#!/usr/bin/env bash
# beta's device code calls alpha's and libcuddev's, and a program names only beta.
# shellcheck source=tests/support/kit.sh
. "$SOURCE_DIR/tests/support/kit.sh"

alpha() {
    cuddev init alpha
    regenerate alpha
    install_from alpha --enable-static
}
check "alpha installs" alpha

# These are the edits that docs/kit.md gives. The kit comes from the installed tree this time.
beta() {
    need_installed alpha
    cuddev init beta
    rm -r beta/build-aux beta/m4/cuddev.m4
    cp beta-device.cu beta/src/device.cu
    sed -i '/^LT_INIT/a PKG_CHECK_MODULES([DEPS], [alpha libcuddev])' beta/configure.ac
    # shellcheck disable=SC2016 # make's variables
    sed -i 's/^AM_CPPFLAGS.*/&\nAM_NVCCFLAGS = $(DEPS_CFLAGS)/; s/$(CUDA_LIBS)/$(DEPS_LIBS) &/' beta/Makefile.am
    sed -i 's/^Requires:.*/&, alpha, libcuddev/' beta/beta.pc.in
    echo 'Requires.private: alpha-host, libcuddev-host' >>beta/beta-host.pc.in
    ACLOCAL_PATH=$TESTED_DATADIR/aclocal${ACLOCAL_PATH:+:$ACLOCAL_PATH} regenerate beta
    install_from beta --enable-static
    $MAKE -C beta distdir
    cmp beta/beta-0.1.0/build-aux/cuddev-seal "$TESTED_DATADIR/cuddev/cuddev-seal"
}
check "beta installs, with the kit that aclocal finds" beta

# Libtool garbles these flags, unless the kit steps in.
with_libcuddev_malloc() {
    cuddev init gamma
    echo '__global__ void make(int **made) { *made = new int; }' >>gamma/src/host.cu
    sed -i '/^LT_INIT/a PKG_CHECK_MODULES([DEPS], [libcuddev-malloc])' gamma/configure.ac
    # shellcheck disable=SC2016 # make's variables
    sed -i 's/^AM_CPPFLAGS.*/&\nAM_NVCCFLAGS = $(DEPS_CFLAGS)/; s/$(CUDA_LIBS)/$(DEPS_LIBS) &/' gamma/Makefile.am
    regenerate gamma
    configure_in gamma
    without_complaint "$MAKE" -C gamma -j2 check
    nm gamma/.libs/libgamma.so >symbols.txt
    expect_text ' __wrap_cudaLaunchKernel$' symbols.txt
    cuddev doctor gamma/.libs/libgamma.so >said.txt 2>&1
    expect_no_text '^(error|warning)' said.txt
}
check "a library and a program of the kit link with libcuddev-malloc" with_libcuddev_malloc

# link_beta "PKG-CONFIG ARGUMENTS" COMMAND...
link_beta() {
    need_installed beta
    with_flags "--cflags --libs $1" "${@:2}" -o app
}
builds_and_runs "shared" link_beta beta nvcc "$arch" beta-user.cu
builds_and_runs "shared, from plain C" link_beta beta-host cc beta-user.c

# A folder that comes first and has only the archives makes the linkers take those.
statically() {
    need_installed beta
    mkdir -p static
    cp prefix/lib/lib{alpha,beta}.a static
    [ ! -e "$TESTED_LIBDIR/libcuddev.a" ] || cp "$TESTED_LIBDIR/libcuddev.a" static
    link_beta "--static $1" "${@:2}" -Lstatic
    readelf -d app >dynamic.txt
    expect_no_text 'NEEDED.*lib(alpha|beta)' dynamic.txt
}
builds_and_runs "static" statically beta nvcc "$arch" beta-user.cu
builds_and_runs "static, from plain C" statically beta-host cc beta-user.c

# With the libraries, that is four device links of alpha's module in one process.
several_binaries() {
    link_beta beta nvcc "$arch" -shared -Xcompiler -fPIC -DENTRY=in_library beta-user.cu
    mv app libuser.so
    cp beta-user.cu program.cu
    link_beta beta nvcc "$arch" -DALSO=in_library program.cu -L. -luser -Xlinker "-rpath=$PWD,--export-dynamic"
    nm -D --defined-only app libuser.so prefix/lib/lib{alpha,beta}.so >exports.txt
    expect_no_text '__cudaRegisterLinkedBinary.*device_cu' exports.txt
}
builds_and_runs "the archives in several binaries of one process" several_binaries

upgraded() {
    need_installed beta
    touch prefix/lib/alpha/libalpha_device.a
    $MAKE -C beta >again.log
    expect_text 'DLINK +libbeta' again.log
}
check "beta is device-linked again when alpha's archive changes" upgraded
