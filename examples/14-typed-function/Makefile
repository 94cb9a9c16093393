# A compiled solver, and a program that gives it a function: make && echo 'cos(t) * y' | ./ode
NVCC = nvcc
NVCCFLAGS =
dynamic := $(shell pkg-config --cflags --libs libcuddev-dynamic)

ode: ode.c solver.h | libsolver.so
	$(NVCC) $(NVCCFLAGS) $< -L. -lsolver -lnvrtc -Xlinker -rpath=$(CURDIR) $(dynamic) -o $@

libsolver.so: solver.cu solver.h
	$(NVCC) $(NVCCFLAGS) -shared $< $(dynamic) -o $@

clean:
	rm -f ode libsolver.so

.PHONY: clean
