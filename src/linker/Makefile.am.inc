# libcuddev-dynamic: the run-time linker. Its hooks are in src/hooks.

if HAVE_READERS
subinclude_HEADERS += include/cuddev/dynamic.h include/cuddev/link-stub.h
nodist_pkgconfig_DATA += libcuddev-dynamic.pc
lib_LTLIBRARIES += libcuddev-dynamic.la
endif
EXTRA_DIST += libcuddev-dynamic.pc.in src/linker/libcuddev-dynamic.map
CLEANFILES += libcuddev-dynamic.pc
CUDDEV_PC_VALUES = "VISIBLE_SYMBOLS=$(NVCC_VISIBLE_SYMBOLS)" \
	"TOOLKIT_RPATH=$(if $(filter yes,$(CUDDEV_RPATH)),$(CUDA_LDFLAGS:-L%=-Wl,-rpath=%))"

linker_sources = \
	src/linker/abi.h src/linker/answers.c src/linker/answers.h src/linker/compose.c \
	src/linker/compose.h src/linker/constants.c src/linker/constants.h src/linker/contexts.c \
	src/linker/contexts.h src/linker/default-heap.c src/linker/default-heap.h \
	src/linker/driver-calls.h src/linker/driver-hooks.c src/linker/driver-hooks.h \
	src/linker/driver-link.c src/linker/driver-link.h \
	src/linker/driver.c src/linker/driver.h src/linker/expected.c \
	src/linker/expected.h src/linker/images.c src/linker/images.h src/linker/jitlink.c \
	src/linker/jitlink.h src/linker/kernels.c src/linker/kernels.h src/linker/load.c src/linker/load.h \
	src/linker/loader.c src/linker/loader.h src/linker/lock.c src/linker/lock.h src/linker/managed.c \
	src/linker/managed.h src/linker/module-code.c src/linker/module-code.h \
	src/linker/module-options.c src/linker/module-options.h src/linker/modules.c \
	src/linker/obtain.c src/linker/obtain.h src/linker/optimise.c src/linker/optimise.h src/linker/pins.c src/linker/pins.h \
	src/linker/registry.c src/linker/registry.h src/linker/report.c src/linker/report.h \
	src/linker/serve.c src/linker/serve.h src/linker/state.h src/linker/stored.c \
	src/linker/stored.h src/linker/use.c
libcuddev_dynamic_la_SOURCES = $(linker_sources) src/base/imports.c src/base/imports.h
libcuddev_dynamic_la_CPPFLAGS = $(AM_CPPFLAGS) $(CUDA_CPPFLAGS) $(READERS_CFLAGS)
libcuddev_dynamic_la_LIBADD = src/libreaders.la -ldl -lpthread
# A process has one registry, so the library is never static, and stays when its users are closed.
# --gc-sections leaves out the readers that only the command calls.
libcuddev_dynamic_la_LDFLAGS = -shared -version-info 1:0:0 -Wl,-z,nodelete -Wl,--gc-sections \
	-Wl,--version-script=$(srcdir)/src/linker/libcuddev-dynamic.map $(CUDDEV_LA_LDFLAGS)
EXTRA_libcuddev_dynamic_la_DEPENDENCIES = src/linker/libcuddev-dynamic.map

# The .la file would add the readers' libraries to users' links.
install-exec-hook: remove-dynamic-la
remove-dynamic-la:
	rm -f "$(DESTDIR)$(libdir)/libcuddev-dynamic.la"
uninstall-hook: remove-dynamic-library
remove-dynamic-library:
	rm -f $(foreach name,so so.1 so.1.0.0,"$(DESTDIR)$(libdir)/libcuddev-dynamic.$(name)")
.PHONY: remove-dynamic-la remove-dynamic-library
