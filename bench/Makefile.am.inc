benchmarks = bench/heap bench/numbers bench/sort
EXTRA_PROGRAMS += $(benchmarks)
CLEANFILES += $(EXTRA_PROGRAMS)

bench_heap_SOURCES = bench/heap.cu bench/allocators.cuh bench/timing.cuh
bench_heap_LDADD = bench/heap.dlink.o libcuddev_device.a libcuddev.la $(CUDA_LIBS)
bench/heap.dlink.o: bench/heap.o libcuddev_device.a

bench_numbers_SOURCES = bench/numbers.cu
bench_numbers_LDADD = bench/numbers.dlink.o libcuddev_device.a libcuddev.la $(CUDA_LIBS)
bench/numbers.dlink.o: bench/numbers.o libcuddev_device.a

bench_sort_SOURCES = bench/sort.cu
bench_sort_LDADD = bench/sort.dlink.o libcuddev_launch.a libcuddev_device.a libcuddev.la $(CUDA_LIBS)
bench/sort.dlink.o: bench/sort.o libcuddev_launch.a libcuddev_device.a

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
