bin_PROGRAMS = sum
sum_SOURCES = main.c sum.cu sum.h
AM_CFLAGS = $(CUDDEV_HOST_CFLAGS)
sum_LDADD = $(CUDDEV_LIBS)

# nvcc links, so that the device link is done and the CUDA runtime is added.
sum_LINK = $(NVCC) $(NVCCFLAGS) -forward-unknown-to-host-compiler $(LDFLAGS) -o $@

.cu.o:
	$(NVCC) $(NVCCFLAGS) $(CUDDEV_CFLAGS) -c $< -o $@

# Automake tracks no headers for a language that it does not know.
sum.$(OBJEXT): sum.h
