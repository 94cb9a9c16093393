#!/usr/bin/env bash
# A program over a diamond of libraries, and plugins, on a GPU.
# shellcheck source=tests/support/dynamic.sh
. "$SOURCE_DIR/tests/support/dynamic.sh"

build_all() {
    need_gpu
    build_diamond
    from_source late user.cu '-DSIDE=late -DWITH_POINTERS=5 -DWITH_CHILD' -lbase
    from_source later user.cu '-DSIDE=later -DWITH_POINTERS=6' -lbase
    from_source one lone.cu -DVALUE=100
    from_source two lone.cu -DVALUE=200
    cp libone.so libcopy.so
    from_source three lone.cu '-DVALUE=300 -DONLY_TEMPLATE' -Xlinker=-Bsymbolic
}
check "the libraries build" build_all
program() { quietly_on_gpu ./program "$@"; }
host() { quietly_on_gpu ./host "$@"; }
plugin=libplugin.so

check "one __device__ variable" program add=12 left_add=14 base_add=15 counter_50=0 \
    right_counter=50 base_counter=50 counter_70_by_address=0 right_add=72 past_the_end=1
check "one __constant__ variable" program left_scale=22 right_scale_3=0 left_scale=33 \
    scale_6_by_address=0 right_scale=66
check "one __managed__ variable" program left_host_total=100 total_7=7 left_total=8 right_total=9 \
    base_total=9 total_as_symbol=9
check "one static variable" program base_counts=11 left_counts=22 right_counts=33
check "one variable of each template" program base_ticket=1001 left_ticket=1003 right_ticket=1005
check "virtual calls and function pointers" program base_operate=14 add_square=0 right_areas=18 \
    right_add_circle=0 base_areas=418 base_operate=11
check "a kernel launches another library's" program left_child=110 add=112
check "a library's kernel calls the program" program call_hook=1005
check "every way to launch and to ask" program launch_kernel_of_base=110 queries=1 other_launches=410
check "the first launch is captured" program capture=0 replay=110 replay=210
check "a graph that is built node by node" program build_graph=1 replay=220 replay=220
check "a green context" program add=12 enter_green_context=0 left_add=14

inline_variables() {
    need_gpu
    from_source left user.cu '-DSIDE=left -std=c++17' -lbase
    from_source plugin user.cu '-DSIDE=plugin -std=c++17 -Xcompiler=-fvisibility=hidden' -lbase
    program left_visit=1 open=$plugin $plugin:plugin_visit=2 left_visit=3
}
check "one inline variable" in_copy inline_variables

replaced() {
    need_gpu
    program left_add=12
    from_source base base.cu -DVERSION=10
    program left_add=30
}
check "a replaced library, with no relink" in_copy replaced

check "a plugin before the first launch" program open=$plugin add=12 $plugin:plugin_add=14
check "plugins of a program without CUDA" host open=libleft.so open=$plugin libleft.so:left_add=12 \
    $plugin:plugin_add=14
check "late plugins of a program without CUDA" host open=libleft.so libleft.so:left_add=12 \
    open=$plugin $plugin:plugin_add=14 libleft.so:left_child=114 $plugin:plugin_host_total=100
check "a late plugin shares everything" program "${all_of_it[@]}"
check "a late plugin sees each write of a constant" program left_scale=22 open=$plugin \
    $plugin:plugin_scale=22 base_scale_5=0 $plugin:plugin_scale=55 scale_6_by_address=0 \
    $plugin:plugin_scale=66 $plugin:plugin_scale_3=0 left_scale=33 $plugin:plugin_scale_in_graph=484 \
    left_scale=484
check "a graph, a stream and running work outlast a late plugin" program capture=0 replay=110 \
    start_slow_work=0 open=$plugin $plugin:plugin_add=1112 replay=1212 close=$plugin replay=1312
check "a plugin that is opened again starts afresh" program add=12 repeat=100 open=$plugin \
    $plugin:plugin_state=41 $plugin:plugin_state=42 $plugin:plugin_counter=12 close=$plugin

# If its templates stood in for libbase's on the host, that would keep it loaded.
first_plugin_goes() {
    need_gpu
    echo '{ global: step_*; local: *; };' >steps.map
    library left left.o -lbase -Xlinker=--version-script=steps.map
    host open=libleft.so libleft.so:left_ticket=1001 open=$plugin close=libleft.so \
        $plugin:plugin_ticket=1003 $plugin:base_add=11 open=libleft.so libleft.so:left_add=13
}
check "the plugin that brought the library is closed first" in_copy first_plugin_goes
check "everything is closed, and opened again" host repeat=3 open=$plugin $plugin:plugin_add=12 \
    $plugin:plugin_total=101 close=$plugin

check "virtual calls to and from late plugins" program add_square=0 base_areas=18 \
    allow_large_shared=0 open=liblate.so liblate.so:late_areas=18 liblate.so:late_add_circle=0 \
    base_areas=518 base_operate=12 right_areas=518 base_scale_5=0 areas_with_large_shared=545 \
    open=liblater.so liblater.so:later_add_circle=0 base_areas=1145 liblate.so:late_areas=1145 \
    liblate.so:late_child=110

hook_comes_later() {
    need_gpu
    from_source hook user.cu '-DSIDE=with -DWITH_HOOK=3' -lbase
    on_gpu ./host open=libbase.so libbase.so:base_add=11 libbase.so:call_hook=-98 global=libhook.so \
        libbase.so:call_hook=15 libbase.so:base_add=12 libhook.so:with_add=14
}
check "a late plugin supplies what was missing" hook_comes_later

hook_is_replaced() {
    need_gpu
    from_source other user.cu '-DSIDE=with -DWITH_HOOK=7' -lbase
    host open=libbase.so global=libhook.so libbase.so:call_hook=15 close=libhook.so \
        libbase.so:call_hook=15 global=libother.so libbase.so:call_hook=35
}
check "its code serves after it is closed, until another's takes over" hook_is_replaced

check "plugins with pointers are closed in any order" program open=liblate.so open=liblater.so \
    liblater.so:later_add_circle=0 close=liblate.so base_areas=600 open=liblate.so \
    liblate.so:late_add_circle=0 base_areas=1100

check "unrelated plugins keep their own names" host open=libone.so open=libtwo.so open=libcopy.so \
    libone.so:advance=201 libtwo.so:advance=401 libcopy.so:advance=201 libone.so:state=200
check "they do so in one link too" program open=libone.so open=libtwo.so open=libcopy.so add=12 \
    libone.so:advance=201 libtwo.so:advance=401 libcopy.so:advance=201 libtwo.so:state=400 \
    libtwo.so:value=200 libone.so:value=100
check "two builds of a template keep their own code" host global=libone.so libone.so:template=100 \
    open=libthree.so libthree.so:template=300 libone.so:template=100

unique_managed() {
    need_gpu
    from_source unique managed-template.cu -Xcompiler=-fgnu-unique
    cp libunique.so libalike.so
    host open=libunique.so libunique.so:raise=6 open=libalike.so libalike.so:raise=7 \
        libunique.so:level=7 libalike.so:level=7
    host open=libunique.so open=libalike.so libunique.so:raise=6 libalike.so:raise=7 \
        libunique.so:level=7 libalike.so:level=7
}
check "plugins whose host code shares a managed variable share it on the device" unique_managed

launch_in_constructor() {
    need_gpu
    from_source early at-start.cu '' -lbase
    link_program -learly
    program first_result=13 add=15 call_hook=1005 left_ticket=1001 base_ticket=1003
}
check "a constructor launches before the rest has registered" in_copy launch_in_constructor

check "several threads, beside a plugin that comes and goes" program threads=0 base_counter=3210
check "cudaDeviceReset" program add=12 left_total=101 open=$plugin $plugin:plugin_add=14 reset=0 \
    base_total=101 add=12 $plugin:plugin_add=14 $plugin:plugin_total=102 reset=0 left_total=103
check "fork before CUDA starts" program fork=12 add=12
check "exit with work in flight" program start_slow_work=0
check "a run that launches nothing starts no CUDA" program open=$plugin cuda_has_started=0 add=12 \
    cuda_has_started=1
check "eager loading" quietly_on_gpu env CUDA_MODULE_LOADING=EAGER ./program "${all_of_it[@]}" reset=0 add=12

two_gpus() {
    need_gpu
    (($(nvidia-smi -L | wc -l) > 1)) || skip "it needs two GPUs"
    program add=12 left_total=101 second_device=0 add=12 open=$plugin $plugin:plugin_add=14 \
        $plugin:plugin_total=102 first_device=0 $plugin:plugin_counter=12
}
check "each device has its own variables" two_gpus

frameworks() { quietly_on_gpu python3 frameworks.py; }
check "beside PyTorch and CuPy" frameworks
