TEST_EXTENSIONS = .sh .absent
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
SH_LOG_DRIVER = $(LOG_DRIVER)
LOG_COMPILER = $(top_srcdir)/tests/support/share-gpu
SH_LOG_COMPILER = $(LOG_COMPILER)
# Without this, make would copy a script over the folder of the same name, if that is older.
%: %.sh

# The scripts test an installed tree: `make check` installs one here, and `make installcheck` names
# the real one.
stage = $(abs_builddir)/tests/stage
TESTED_LIBDIR = $(stage)/lib
TESTED_BINDIR = $(stage)/bin
TESTED_DATADIR = $(stage)/share
AM_TESTS_ENVIRONMENT = export CMOCKA_MESSAGE_OUTPUT=TAP TESTED_LIBDIR='$(TESTED_LIBDIR)' \
	TESTED_BINDIR='$(TESTED_BINDIR)' TESTED_DATADIR='$(TESTED_DATADIR)' \
	SOURCE_DIR='$(abs_top_srcdir)' BUILD_DIR='$(abs_top_builddir)' MAKE='$(MAKE)' \
	PKG_CONFIG='$(PKG_CONFIG)' TEST_NVCC='$(NVCC)' TEST_CC='$(CC)' TEST_CXX='$(CXX)' \
	CUDA_HOST_COMPILER='$(CUDA_HOST_COMPILER)' CUDA_LDFLAGS='$(CUDA_LDFLAGS)' \
	CUDA_CPPFLAGS='$(CUDA_CPPFLAGS)' ASAN_CFLAGS='$(ASAN_CFLAGS)' TSAN_CFLAGS='$(TSAN_CFLAGS)' \
	CUDA_LINKS_LTO='$(CUDA_LINKS_LTO)' WANTED_RPATH='$(CUDDEV_RPATH)';

check_DATA = tests/staged
tests/staged: all-am
	$(AM_V_GEN)rm -rf '$(stage)' && $(MAKE) $(AM_MAKEFLAGS) install $(call folders_below,$(stage)) >/dev/null
.PHONY: tests/staged

installcheck-local:
	$(MAKE) $(AM_MAKEFLAGS) check-TESTS TESTED_LIBDIR='$(libdir)' TESTS='$(installcheck_tests)' \
		TESTED_BINDIR='$(bindir)' TESTED_DATADIR='$(datadir)' check_DATA= check_PROGRAMS=

clean-local:
	rm -rf '$(stage)'

build_system_tests = \
	tests/kit/chain.sh tests/kit/init.sh tests/kit/install.sh tests/kit/pc.sh tests/kit/reproducible.sh \
	tests/kit/state.sh
link_tests = \
	tests/link/architectures.sh tests/link/headers.sh tests/link/libraries.sh tests/link/lto.sh \
	tests/link/launch.sh tests/link/libc.sh tests/link/programs.sh tests/link/sort-ends.sh
malloc_tests = tests/malloc/builds.sh tests/malloc/libraries.sh tests/malloc/program.sh
installed_tests = $(build_system_tests) $(link_tests) $(malloc_tests)
installcheck_tests = $(installed_tests)
MOSTLYCLEANFILES = $(installed_tests:.sh=.log) $(installed_tests:.sh=.trs)
script_tests = $(installed_tests) tests/build/configure.sh tests/build/install.sh \
	tests/docs/pages.sh tests/fuzz/libc.sh tests/libc/powers.sh
EXTRA_DIST += $(script_tests) tests/fuzz/libc.c tests/kit/sources tests/link/sources tests/malloc/sources \
	tests/support
tests/libc/powers.log: src/libc/generate-powers

check_PROGRAMS = tests/gpu/checked tests/gpu/graphs tests/gpu/heap tests/gpu/launch
tests_gpu_checked_SOURCES = tests/gpu/checked.cu
tests_gpu_checked_LDADD = tests/gpu/checked.dlink.o libcuddev_device.a libcuddev.la $(CUDA_LIBS)
tests_gpu_graphs_SOURCES = tests/gpu/graphs.cu
tests_gpu_graphs_LDADD = tests/gpu/graphs.dlink.o libcuddev.la $(CUDA_LIBS)
tests_gpu_heap_SOURCES = tests/gpu/heap.cu
tests_gpu_heap_LDADD = tests/gpu/heap.dlink.o libcuddev_device.a libcuddev.la $(CUDA_LIBS)
tests_gpu_launch_SOURCES = tests/gpu/launch.cu
tests_gpu_launch_LDADD = tests/gpu/launch.dlink.o libcuddev_launch.a libcuddev_device.a libcuddev.la \
	$(CUDA_LIBS)
check_PROGRAMS += tests/gpu/convergence tests/gpu/crowded tests/gpu/misuse
tests_gpu_convergence_SOURCES = tests/gpu/convergence.cu
tests_gpu_convergence_LDADD = tests/gpu/convergence.dlink.o $(CUDA_LIBS)
tests_gpu_crowded_SOURCES = tests/gpu/crowded.cu
tests_gpu_crowded_LDADD = tests/gpu/crowded.dlink.o libcuddev_device.a libcuddev.la $(CUDA_LIBS)
tests_gpu_misuse_SOURCES = tests/gpu/misuse.cu
tests_gpu_misuse_LDADD = tests/gpu/misuse.dlink.o libcuddev_device.a libcuddev.la $(CUDA_LIBS)

check_PROGRAMS += tests/gpu/demand tests/gpu/growth tests/gpu/neighbours
tests_gpu_demand_SOURCES = tests/gpu/demand.cu
tests_gpu_demand_LDADD = tests/gpu/demand.dlink.o libcuddev_device.a libcuddev.la $(CUDA_LIBS)
tests_gpu_growth_SOURCES = tests/gpu/growth.cu
tests_gpu_growth_LDADD = tests/gpu/growth.dlink.o libcuddev_device.a libcuddev.la $(CUDA_LIBS)
tests_gpu_neighbours_SOURCES = tests/gpu/neighbours.cu
tests_gpu_neighbours_LDADD = tests/gpu/neighbours.dlink.o libcuddev_launch.a libcuddev_device.a \
	libcuddev.la $(CUDA_LIBS)

libc_cases = \
	tests/libc/case.h tests/libc/make-formats.c tests/libc/make-numbers.c tests/libc/make-strings.c \
	tests/libc/perform.h tests/libc/random.c tests/libc/random.h tests/libc/reference.c
# The formats are data.
libc_cases_cflags = $(AM_CFLAGS) -Wno-format-nonliteral
check_PROGRAMS += tests/gpu/libc tests/libc/differential
tests_gpu_libc_SOURCES = tests/gpu/libc.cu $(libc_cases)
tests_gpu_libc_CFLAGS = $(libc_cases_cflags)
tests_gpu_libc_LDADD = tests/gpu/libc.dlink.o libcuddev_device.a libcuddev.la $(CUDA_LIBS)
tests_libc_differential_SOURCES = tests/libc/differential.c tests/libc/host.c $(libc_cases) $(libc_sources)
tests_libc_differential_CFLAGS = $(libc_cases_cflags) $(ASAN_CFLAGS)
tests_libc_differential_LDADD = -lm

TESTS = $(check_PROGRAMS) $(script_tests)

command_tests = \
	tests/doctor/agreement.sh tests/doctor/architectures.sh tests/doctor/clang.sh \
	tests/doctor/cmake.sh tests/doctor/collections.sh tests/doctor/commands.sh tests/doctor/decoys.sh \
	tests/doctor/examples.sh tests/doctor/host-drivers.sh tests/doctor/host-libraries.sh \
	tests/doctor/host-symbols.sh tests/doctor/launch-choices.sh tests/doctor/launch-gpu.sh \
	tests/doctor/launch.sh tests/doctor/linking.sh tests/doctor/load.sh tests/doctor/loader.sh \
	tests/doctor/look-alikes.sh tests/doctor/ls.sh tests/doctor/manual.sh tests/doctor/observe.sh \
	tests/doctor/advice.sh tests/doctor/set-up.sh \
	tests/doctor/reach.sh tests/doctor/reports.sh tests/fuzz/run.sh tests/import/libraries.sh \
	tests/import/loose.sh tests/import/state.sh tests/release/promises.sh
EXTRA_DIST += $(command_tests) tests/doctor/serves.c tests/doctor/sources tests/fuzz/commands.c \
	tests/fuzz/files.c tests/import/sources
# Named as a whole, this folder would bring the logs of `make check` along.
EXTRA_DIST += tests/release/names.txt
if TOOLS
TESTS += $(command_tests)
check_DATA += tests/doctor/loader-probe
else
TESTS += tests/command.absent
endif

# It is no test by itself.
EXTRA_PROGRAMS += tests/doctor/loader-probe
CLEANFILES += tests/doctor/loader-probe
tests_doctor_loader_probe_SOURCES = tests/doctor/loader-probe.c
tests_doctor_loader_probe_CFLAGS = $(cuddev_CFLAGS)
tests_doctor_loader_probe_LDADD = $(filter src/glue/% src/tool/% src/loader/%,$(cuddev_OBJECTS)) $(cuddev_LDADD)
EXTRA_tests_doctor_loader_probe_DEPENDENCIES = $(cuddev_OBJECTS)

# These use the command too.
dynamic_tests = \
	tests/dynamic/builds.sh tests/dynamic/clusters.sh tests/dynamic/failures.sh tests/dynamic/graph.sh \
	tests/dynamic/histories.sh tests/dynamic/late.sh tests/dynamic/modules.sh \
	tests/dynamic/options.sh \
	tests/dynamic/registration.sh tests/malloc/doctor.sh tests/malloc/dynamic.sh
dynamic_tests += tests/consumers/cmake-stack.sh tests/consumers/toolkits.sh
dynamic_tests += tests/lto/builds.sh tests/lto/cache.sh tests/lto/meaning.sh tests/lto/options.sh
EXTRA_DIST += tests/lto/sources tests/support/lto.sh
EXTRA_DIST += $(dynamic_tests) tests/dynamic/histories tests/dynamic/sources tests/dynamic/stand-in
MOSTLYCLEANFILES += $(dynamic_tests:.sh=.log) $(dynamic_tests:.sh=.trs)
if TOOLS
TESTS += $(dynamic_tests)
installcheck_tests += $(dynamic_tests)
else
TESTS += tests/dynamic.absent
endif

# The run-time linker with a sanitizer, which a test preloads in place of the installed one.
sanitized_linkers = tests/dynamic/linker-ASAN.so tests/dynamic/linker-TSAN.so
CLEANFILES += $(sanitized_linkers)
tests/dynamic/histories.log: $(if $(ASAN_CFLAGS),tests/dynamic/linker-ASAN.so) \
	$(if $(TSAN_CFLAGS),tests/dynamic/linker-TSAN.so)
$(sanitized_linkers): tests/dynamic/linker-%.so: $(libcuddev_dynamic_la_SOURCES) $(src_libreaders_la_SOURCES)
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && $(CC) $(DEFS) $(libcuddev_dynamic_la_CPPFLAGS) $(AM_CFLAGS) -g \
		$($*_CFLAGS) -shared -fPIC $(filter %.c,$^) -Wl,-z,nodelete,-soname,libcuddev-dynamic.so.1 \
		-Wl,--version-script=$(srcdir)/src/linker/libcuddev-dynamic.map \
		$(src_libreaders_la_LIBADD) -ldl -lpthread -o $@

EXTRA_DIST += tests/objects/banks.cu
EXTRA_DIST += tests/objects/package.S tests/objects/probe.c tests/objects/readers.sh tests/objects/sample.cu
if HAVE_READERS
TESTS += tests/objects/readers.sh
else
TESTS += tests/objects/readers.absent
endif

if HAVE_CMOCKA
unit_cflags = $(AM_CFLAGS) $(CMOCKA_CFLAGS) -pthread

check_PROGRAMS += tests/base/containers
tests_base_containers_SOURCES = tests/base/containers.c $(base_sources)
tests_base_containers_CFLAGS = $(unit_cflags) $(ASAN_CFLAGS)
tests_base_containers_LDADD = $(CMOCKA_LIBS)
check_PROGRAMS += tests/base/environment
tests_base_environment_SOURCES = tests/base/environment.c $(environment_sources)
tests_base_environment_CFLAGS = $(unit_cflags) $(ASAN_CFLAGS)
tests_base_environment_LDADD = $(CMOCKA_LIBS)

if HAVE_READERS
check_PROGRAMS += tests/resolve/process
tests_resolve_process_SOURCES = tests/resolve/process.c $(resolve_sources)
tests_resolve_process_CFLAGS = $(unit_cflags) $(READERS_CFLAGS) $(ASAN_CFLAGS)
tests_resolve_process_LDADD = src/libreaders.la $(CMOCKA_LIBS)
endif

check_PROGRAMS += tests/heap/layout tests/host/errors tests/libc/contract
tests_heap_layout_SOURCES = tests/heap/layout.c src/host/geometry.c
tests_heap_layout_CFLAGS = $(unit_cflags)
tests_heap_layout_LDADD = $(CMOCKA_LIBS)
tests_host_errors_CFLAGS = $(unit_cflags)
tests_host_errors_LDADD = libcuddev.la $(CMOCKA_LIBS)
tests_libc_contract_CFLAGS = $(unit_cflags)
tests_libc_contract_LDADD = libcuddev.la $(CMOCKA_LIBS) -lm

# The host library's own sources, over a stand-in for CUDA.
check_LIBRARIES = tests/host/libstand-in.a
tests_host_libstand_in_a_SOURCES = \
	tests/host/fixture.h tests/host/growable.h tests/host/stand-in-driver.c tests/host/stand-in-kernels.c \
	tests/host/stand-in-runtime.c tests/host/stand-in.h tests/heap/warp-model.c $(heap_sources) \
	src/host/capture.c src/host/census.c src/host/device.c src/host/driver.c src/host/extent.c \
	src/host/geometry.c src/host/growable.c src/host/heap.c src/host/registry.c \
	src/host/reservation.c src/host/resize.c src/host/stats.c src/host/status.c \
	src/host/answer.c src/host/mailbox.c src/host/supplier.c $(environment_sources)
stand_in_cflags = $(unit_cflags) $(CUDA_CPPFLAGS) $(ASAN_CFLAGS)
tests_host_libstand_in_a_CFLAGS = $(stand_in_cflags)
check_PROGRAMS += tests/host/demand tests/host/growth tests/host/neighbours
tests_host_demand_CFLAGS = $(stand_in_cflags)
tests_host_demand_LDADD = tests/host/libstand-in.a $(CMOCKA_LIBS)
tests_host_growth_CFLAGS = $(stand_in_cflags)
tests_host_growth_LDADD = tests/host/libstand-in.a $(CMOCKA_LIBS)
tests_host_neighbours_CFLAGS = $(stand_in_cflags)
tests_host_neighbours_LDADD = tests/host/libstand-in.a $(CMOCKA_LIBS)
check_PROGRAMS += tests/heap/crowded tests/heap/misuse
tests_heap_crowded_CFLAGS = $(stand_in_cflags)
tests_heap_crowded_LDADD = tests/host/libstand-in.a $(CMOCKA_LIBS)
tests_heap_misuse_CFLAGS = $(stand_in_cflags)
tests_heap_misuse_LDADD = tests/host/libstand-in.a $(CMOCKA_LIBS)

check_PROGRAMS += tests/malloc/heaps tests/malloc/settings
tests_malloc_heaps_SOURCES = tests/malloc/heaps.c tests/malloc/model.c tests/malloc/model.h \
	tests/malloc/printed.h $(override_logic_sources)
tests_malloc_heaps_CPPFLAGS = $(AM_CPPFLAGS) $(CUDA_CPPFLAGS)
tests_malloc_heaps_CFLAGS = $(unit_cflags) $(ASAN_CFLAGS)
tests_malloc_heaps_LDADD = libcuddev.la $(CMOCKA_LIBS)
tests_malloc_settings_SOURCES = tests/malloc/settings.c tests/malloc/printed.h src/override/host/settings.c \
	$(environment_sources)
tests_malloc_settings_CFLAGS = $(unit_cflags) $(ASAN_CFLAGS)
tests_malloc_settings_LDADD = libcuddev.la $(CMOCKA_LIBS)

stress_sources = tests/heap/fixture.h tests/heap/stress.c tests/heap/warp-model.c \
	tests/heap/warp-model.h $(heap_sources) src/host/census.c src/host/geometry.c
if HAVE_ASAN
check_PROGRAMS += tests/heap/stress-asan
tests_heap_stress_asan_SOURCES = $(stress_sources)
tests_heap_stress_asan_CFLAGS = $(unit_cflags) $(ASAN_CFLAGS)
tests_heap_stress_asan_LDADD = $(CMOCKA_LIBS)
else
TESTS += tests/heap/stress-asan.absent
endif
if HAVE_TSAN
check_PROGRAMS += tests/heap/stress-tsan
tests_heap_stress_tsan_SOURCES = $(stress_sources)
tests_heap_stress_tsan_CFLAGS = $(unit_cflags) $(TSAN_CFLAGS)
tests_heap_stress_tsan_LDADD = $(CMOCKA_LIBS)
else
TESTS += tests/heap/stress-tsan.absent
endif
else
TESTS += tests/cmocka.absent
endif

# A test that configure could not provide for is reported as skipped.
ABSENT_LOG_DRIVER = $(LOG_DRIVER)
ABSENT_LOG_COMPILER = $(SHELL) -c 'echo "1..0 \# SKIP configure found no support for it"'
%.absent:
	@:
