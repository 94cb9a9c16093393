# libcuddev-malloc: the standard allocation names over a default heap.
#
#   device/   malloc, free and their kin      -> the archive
#   hooks/    what a launch does first        -> the archive
#   host/     the default heap of each GPU    -> libcuddev.so

subinclude_HEADERS += include/cuddev/heap.hpp include/cuddev/malloc.h include/cuddev/override.h \
	include/cuddev/register-early.h
nodist_pkgconfig_DATA += libcuddev-malloc.pc
dist_doc_DATA += docs/malloc.md
overridedir = $(devicelibdir)
nodist_override_DATA = src/override/malloc.options
CLEANFILES += libcuddev-malloc.pc src/override/malloc.options

override_device_sources = \
	src/override/device/free.cu src/override/device/malloc.cu src/override/device/names.cu
override_hook_sources = \
	src/override/hooks/binary.c src/override/hooks/device.c src/override/hooks/kernels.c
override_hook_objects = $(subst /hooks/,/hooks/libcuddev_malloc_a-,$(override_hook_sources:.c=.$(OBJEXT)))
EXTRA_DIST += libcuddev-malloc.pc.in $(override_device_sources)
noinst_HEADERS += src/override/device/handle.cuh src/override/device/inline.cuh

devicelib_LIBRARIES += libcuddev_malloc.a
libcuddev_malloc_a_SOURCES = $(override_hook_sources) src/override/abi.h src/override/hooks/hooks.h
libcuddev_malloc_a_LIBADD = $(override_device_sources:.cu=.rdc.o)
libcuddev_malloc_a_CPPFLAGS = $(AM_CPPFLAGS) $(CUDA_CPPFLAGS)
libcuddev_malloc_a_CFLAGS = $(AM_CFLAGS) -fPIC
$(override_hook_objects): override CFLAGS += -fno-lto
src/override/device/free.rdc.o: CUDDEV_ARCHIVE_FLAGS = -Xptxas=-maxrregcount=24

src/override/malloc.options: $(override_hook_objects) src/linker/hooks/write-options.sh Makefile
	$(AM_V_GEN)NM='$(NM)' $(SHELL) $(srcdir)/src/linker/hooks/write-options.sh cuddev_hook_prepare_heap \
		'' $(override_hook_objects) >$@.tmp && mv $@.tmp $@

# The tests run these on a model of the rest.
override_logic_sources = \
	src/override/host/binaries.c src/override/host/default-heap.c src/override/host/homes.c \
	src/override/host/homes.h src/override/host/report.c src/override/host/report.h \
	src/override/host/size.c src/override/host/size.h
libcuddev_la_SOURCES += $(override_logic_sources) \
	src/override/host/context.c src/override/host/context.h src/override/host/gpu.c \
	src/override/host/gpu.h src/override/host/say.c src/override/host/say.h \
	src/override/host/settings.c src/override/host/settings.h
# The default heaps outlive the plugins that use them.
libcuddev_la_LDFLAGS += -Wl,-z,nodelete
