/* Copies a set's members to and from the host, where they lie as in the heap: last chunk first. */
#ifndef CUDDEV_HOST_MEMBERS_H
#define CUDDEV_HOST_MEMBERS_H

#include "geometry.h"

#include <cuda_runtime_api.h>

enum { CHUNK_RECORD_BYTES = CHUNK_PAGES * sizeof(struct page_record) };

static inline cudaError_t members_fetch(struct heap_geometry geometry, uint32_t set,
                                        uint64_t *words, cudaStream_t stream)
{
    const uint32_t chunks = chunks_for(geometry.page_count);
    return cudaMemcpy2DAsync(words, sizeof *words, set_members(geometry.handle, set, chunks - 1),
                             CHUNK_RECORD_BYTES, sizeof *words, chunks, cudaMemcpyDefault, stream);
}

static inline cudaError_t members_store(struct heap_geometry geometry, uint32_t set,
                                        const uint64_t *words, cudaStream_t stream)
{
    const uint32_t chunks = chunks_for(geometry.page_count);
    return cudaMemcpy2DAsync(set_members(geometry.handle, set, chunks - 1), CHUNK_RECORD_BYTES,
                             words, sizeof *words, sizeof *words, chunks, cudaMemcpyDefault,
                             stream);
}

#endif
