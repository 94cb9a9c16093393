benchmarks = bench/heap bench/numbers bench/sort
EXTRA_PROGRAMS += $(benchmarks)
CLEANFILES += $(EXTRA_PROGRAMS)

bench_heap_SOURCES = bench/heap.cu bench/allocators.cuh bench/timing.cuh
bench_heap_LDADD = bench/heap.dlink.o libcuddev_device.a libcuddev.la $(CUDA_LIBS)

bench_numbers_SOURCES = bench/numbers.cu
bench_numbers_LDADD = bench/numbers.dlink.o libcuddev_device.a libcuddev.la $(CUDA_LIBS)

bench_sort_SOURCES = bench/sort.cu
bench_sort_LDADD = bench/sort.dlink.o libcuddev_launch.a libcuddev_device.a libcuddev.la $(CUDA_LIBS)

bench: $(benchmarks)
	bench/heap
	bench/numbers
	bench/sort
.PHONY: bench

EXTRA_DIST += bench/command.sh bench/import.cu bench/import.sh
with_nvcc = PATH="$$(dirname $(lastword $(NVCC))):$$PATH"
bench-command: cuddev
	$(with_nvcc) $(srcdir)/bench/command.sh ./cuddev
	$(with_nvcc) $(srcdir)/bench/import.sh ./cuddev
.PHONY: bench-command
