# Builds the first example. Choose the GPU as in `make ARCH=-arch=sm_90`.
NVCC ?= nvcc
PKG_CONFIG ?= pkg-config
ARCH = -arch=native

CUDDEV_CFLAGS := $(shell $(PKG_CONFIG) --cflags libcuddev)
CUDDEV_LIBS := $(shell $(PKG_CONFIG) --libs libcuddev)
ifeq ($(CUDDEV_LIBS),)
$(error libcuddev was not found. Add the folder of libcuddev.pc to PKG_CONFIG_PATH)
endif

vpath %.cu ..

# nvcc does the device link here, so it needs the architecture again.
adjacency-lists: 01-adjacency-lists.o
	$(NVCC) $(ARCH) $(NVCCFLAGS) $^ $(CUDDEV_LIBS) -o $@

%.o: %.cu
	$(NVCC) $(ARCH) $(NVCCFLAGS) $(CUDDEV_CFLAGS) -MMD -MP -c $< -o $@

-include *.d

clean:
	rm -f adjacency-lists *.o *.d

.PHONY: clean
