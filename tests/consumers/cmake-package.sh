#!/usr/bin/env bash
# Finding the CMake package: versions, other layouts, and what it says when it cannot serve.
# shellcheck source=tests/consumers/support.sh
. "$SOURCE_DIR/tests/consumers/support.sh"

version=$($PKG_CONFIG --modversion libcuddev)
include_dir=$($PKG_CONFIG --variable=includedir libcuddev)
prefix="$PWD/moved root/usr"
libdir=$prefix/lib/$(cc -print-multiarch)
libdir=${libdir%/}
package=$libdir/cmake/cuddev

# describe CUDA-VERSION ARCHS: as if the copy had been built so, for /usr.
describe() {
    sh "$SOURCE_DIR/cmake/write-settings.sh" "$package/cuddev-settings.cmake" "$version" "$1" "$2" \
        "/usr${libdir#"$prefix"}" "/usr${libdir#"$prefix"}/cuddev" /usr/include /usr/bin
}

# A distro's layout, in another place and without the command.
mkdir -p "$libdir/cmake" "$prefix/include"
cp -R "$TESTED_LIBDIR/cmake/cuddev" "$libdir/cmake"
cp -R "$TESTED_LIBDIR"/{cuddev,libcuddev.*} "$libdir"
cp -R "$include_dir"/{cuddev,cuddev.h} "$prefix/include"
ln -s usr/lib "moved root/lib"
describe 12.0 sm_90

check "the installed package names no folder" expect_no_text '(^|[[" ])/[[:alnum:]]+/' \
    "$TESTED_LIBDIR/cmake/cuddev/cuddev-settings.cmake"

# in_c PREFIX FIND-ARGUMENTS [LAST-LINE]
in_c() {
    need cmake
    write_project c C <<END
find_package(cuddev $2 REQUIRED NO_DEFAULT_PATH PATHS "$1")
add_executable(app ../host-only.c)
target_link_libraries(app cuddev::host)
${3-}
END
    cmake -S c -B c/build -U cuddev_DIR -Werror=dev
}

links_in_c() {
    in_c "$1" "$version"
    cmake --build c/build --clean-first --verbose >build.log
    expect_text 'moved root/usr/include' build.log
    expect_no_text 'libcuddev_device|rdc' build.log
}
check "found through a link such as /lib: links" links_in_c "$PWD/moved root"
check "moved, multiarch, in plain C: links" links_in_c "$prefix"
check "moved, multiarch, in plain C: runs" runs c/build/app

for request in '' "$version EXACT" "${version%%.*}" '0...<999' "0...$version"; do
    check "version '$request' is served" in_c "$prefix" "$request"
done
for request in "$version.1" 999 "0...<$version" '0.0.1 EXACT'; do
    check "version '$request' is refused" cmake_refuses "version: $version" in_c "$prefix" "$request"
done

other_major() {
    version=2.1.0 describe 12.0 sm_90
    in_c "$prefix" 2.0
    cmake_refuses 'version: 2.1.0' in_c "$prefix" 1.9
}
check "a later major version does not serve an earlier one" other_major
describe 12.0 sm_90

check "a component is refused" cmake_refuses 'no components' in_c "$prefix" 'COMPONENTS heap'
check "device code without CUDA is refused" cmake_refuses '"app" links .* CUDA is not enabled' \
    in_c "$prefix" '' 'target_link_libraries(app cuddev::cuddev)'
check "a link whose condition is false is not" \
    in_c "$prefix" '' 'target_link_libraries(app $<$<BOOL:no>:cuddev::cuddev>)'
check "importing without the command is refused" cmake_refuses 'needs the cuddev command' \
    in_c "$prefix" '' 'set(CUDDEV_EXECUTABLE /absent)
cuddev_import_device_code(app library)'

write_project cuda CUDA <<'END'
find_package(cuddev REQUIRED)
add_library(inner STATIC ../library.cu)
target_link_libraries(inner PRIVATE cuddev::cuddev)
add_executable(app ../app.cu)
target_link_libraries(app inner)
set_property(TARGET app PROPERTY CUDA_ARCHITECTURES ${WANTED})
END

# in_cuda CUDA-VERSION ARCHS WANTED
in_cuda() {
    describe "$1" "$2"
    configure cuda cuda/build -Dcuddev_DIR="$package" -DWANTED="$3"
}
check "machine code serves its family" in_cuda 12.0 'sm_80 sm_90' '80;86-real;90a;75-virtual'
check "PTX serves all that is newer" in_cuda 12.0 compute_75 '75;90'
# nvlink takes code for sm_90a into a link for sm_90.
check "a missing architecture is named" cmake_refuses \
    '"app" is built for sm_75, sm_80, but libcuddev has code only for sm_86, sm_90a' \
    in_cuda 12.0 'sm_86 sm_90a' '75;80-real;89;90;90a'
check "an older toolkit is named" cmake_refuses "cannot link libcuddev's code from CUDA 99.0" \
    in_cuda 99.0 sm_90 90

rm "$libdir/cuddev/libcuddev_device.a"
check "a missing file is named" cmake_refuses 'libcuddev_device.a is missing' in_c "$prefix" ''
