EXTRA_PROGRAMS = bench/heap
CLEANFILES += $(EXTRA_PROGRAMS)

bench_heap_SOURCES = bench/heap.cu bench/allocators.cuh bench/timing.cuh
bench_heap_LDADD = bench/heap.dlink.o libcuddev_device.a libcuddev.la $(CUDA_LIBS)
bench/heap.dlink.o: bench/heap.o libcuddev_device.a

bench: bench/heap
	bench/heap
.PHONY: bench

EXTRA_DIST += bench/command.sh bench/import.cu bench/import.sh
with_nvcc = PATH="$$(dirname $(lastword $(NVCC))):$$PATH"
bench-command: cuddev
	$(with_nvcc) $(srcdir)/bench/command.sh ./cuddev
	$(with_nvcc) $(srcdir)/bench/import.sh ./cuddev
.PHONY: bench-command
