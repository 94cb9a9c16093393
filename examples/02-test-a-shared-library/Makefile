# `make` builds a shared library, imports its device code, and tests that with GoogleTest.
ARCH = -arch=native

check: geometry-test
	./geometry-test

libgeometry.so: geometry.cu geometry.cuh
	nvcc $(ARCH) -rdc=true -shared -Xcompiler -fPIC $< -o $@

libgeometry_device.a: libgeometry.so
	cuddev import -o $@ $<

geometry-test: geometry-test.cu libgeometry_device.a
	nvcc $(ARCH) -rdc=true -forward-unknown-to-host-compiler $^ -L. -lgeometry -Xlinker -rpath=$(CURDIR) \
		$$(pkg-config --cflags --libs gtest_main) -o $@

.PHONY: check
