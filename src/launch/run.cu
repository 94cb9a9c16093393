/*
 * Every job is one kernel, run_job, which launches the rest. A grid is complete only when all that
 * it launched is, so the job is one step in any stream, also in one that keeps no order.
 */
#include "steps.cuh"

enum {
    THREADS = JOB_THREADS,
    ALIGNMENT = 256,
    TABLES = 4,
    MOST_BLOCKS = 2048,
    LONGEST_COPY_BY_ONE_BLOCK = 1 << 14,
    LONGEST_CLEAR_BY_ONE_BLOCK = 1 << 18,
    MOST_KEYS_WITH_SPARE_TABLES = 1 << 27
};

// The start of the scratch block. run_job fills it in after it has queued finish_job.
struct outcome {
    cuddev_status status;
    workspace space;
    size_t spare_table_bytes;   // still zero, at the end of the temporary storage
    const void *tables[TABLES]; // those that the sort has begun to use
};
static_assert(sizeof(outcome) <= ALIGNMENT, "the temporary storage follows it");

static __device__ size_t aligned(size_t bytes)
{
    return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static __device__ unsigned blocks_for(size_t items)
{
    return items / THREADS < MOST_BLOCKS ? unsigned(items / THREADS) + 1 : unsigned(MOST_BLOCKS);
}

// CUB aligns each table to 256 bytes, so the rest of the last 16 is padding.
static __device__ void clear(void *memory, size_t bytes)
{
    for (size_t index = size_t(blockIdx.x) * THREADS + threadIdx.x; index * sizeof(uint4) < bytes;
         index += size_t(gridDim.x) * THREADS)
        static_cast<uint4 *>(memory)[index] = {};
}

static __global__ void clear_table(void *memory, size_t bytes)
{
    clear(memory, bytes);
}

static __device__ cudaError_t launch_clear(void *memory, size_t bytes)
{
    clear_table<<<blocks_for(bytes / sizeof(uint4)), THREADS>>>(memory, bytes);
    return cudaGetLastError();
}

// A launch from a kernel is dear. So a table is not cleared before its first use, when it is still
// zero, and after that it is exchanged for a spare one while they last.
__device__ cudaError_t renew_table(void *temporary, void *&table, size_t bytes)
{
    outcome &scratch = *reinterpret_cast<outcome *>(static_cast<char *>(temporary) - ALIGNMENT);
    const void **known = scratch.tables;
    while (known != scratch.tables + TABLES && *known != table && *known != nullptr)
        known++;
    if (known == scratch.tables + TABLES)
        return launch_clear(table, bytes);
    if (*known == table) {
        if (aligned(bytes) > scratch.spare_table_bytes)
            return launch_clear(table, bytes);
        table = static_cast<char *>(temporary) + scratch.space.temporary_bytes -
                scratch.spare_table_bytes;
        scratch.spare_table_bytes -= aligned(bytes);
    }
    *known = table;
    return cudaSuccess;
}

static __device__ void copy_words(void *to, const void *from, size_t bytes)
{
    for (size_t index = size_t(blockIdx.x) * THREADS + threadIdx.x; index < bytes / 4;
         index += size_t(gridDim.x) * THREADS)
        static_cast<uint32_t *>(to)[index] = static_cast<const uint32_t *>(from)[index];
}

static __device__ void copy_from_spare(const job &call, const workspace &space)
{
    copy_words(call.first, space.spare_keys, call.count * type_bytes(call.type));
    if (call.kind == JOB_SORT_PAIRS)
        copy_words(call.second, space.spare_values, call.count * 4);
}

static __global__ void copy_back(job call, workspace space)
{
    copy_from_spare(call, space);
}

static __device__ void conclude(const job &call, cuddev_status status)
{
    if (call.result != nullptr)
        *call.result = status;
}

static __global__ void finish_job(job call, outcome *scratch)
{
    if (scratch->space.ended_in_spare)
        copy_from_spare(call, scratch->space);
    __syncthreads();
    if (threadIdx.x == 0) {
        conclude(call, scratch->status);
        cuddev_free(call.heap, scratch);
    }
}

static __device__ bool sorts(const job &call)
{
    return call.kind == JOB_SORT || call.kind == JOB_SORT_PAIRS;
}

static __device__ cudaError_t run_algorithm(const job &call, workspace &space)
{
    const bool wide = type_bytes(call.type) == 8;
    if (call.kind == JOB_SORT)
        return wide ? sort_keys_64(call, space) : sort_keys_32(call, space);
    if (call.kind == JOB_SORT_PAIRS)
        return wide ? sort_pairs_64(call, space) : sort_pairs_32(call, space);
    return add_up(call, space);
}

// Each pass wants a new table. Near 2^28 keys a sort begins to work in portions, whose tables
// differ in size, so that one could not stand in for another.
static __device__ size_t spare_table_bytes(const job &call)
{
    const bool wanted = sorts(call) && call.count <= MOST_KEYS_WITH_SPARE_TABLES;
    return wanted ? aligned(call.count * type_bytes(call.type) / 14) : 0;
}

// One block holds the outcome, CUB's temporary storage, and a sort's second buffers.
static __device__ outcome *allocate(const job &call, workspace &space)
{
    space.temporary_bytes = aligned(space.temporary_bytes) + spare_table_bytes(call);
    const size_t keys_at = ALIGNMENT + space.temporary_bytes;
    const size_t values_at =
        keys_at + (sorts(call) ? aligned(call.count * type_bytes(call.type)) : 0);
    const size_t bytes = values_at + (call.kind == JOB_SORT_PAIRS ? call.count * 4 : 0);
    char *block = static_cast<char *>(cuddev_aligned_alloc(call.heap, ALIGNMENT, bytes));
    if (block != nullptr)
        space = {block + ALIGNMENT, space.temporary_bytes, block + keys_at, block + values_at,
                 false};
    return reinterpret_cast<outcome *>(block);
}

// Returns the scratch, with finish_job queued; or NULL, if the job has ended already.
static __device__ outcome *prepare(const job &call, size_t capacity)
{
    workspace space = {};
    outcome *scratch = nullptr;
    cuddev_status status = CUDDEV_OK;
    if (call.count > capacity) {
        status = CUDDEV_ERROR_INVALID_ARGUMENT;
    } else if (call.count == 0 && call.kind == JOB_SUM) {
        memset(call.second, 0, type_bytes(call.type));
    } else if (call.count > (sorts(call) ? 1 : 0)) {
        status = launch_status(run_algorithm(call, space));
        scratch = status == CUDDEV_OK ? allocate(call, space) : nullptr;
        if (status == CUDDEV_OK && scratch == nullptr)
            status = CUDDEV_ERROR_OUT_OF_MEMORY;
    }
    if (scratch != nullptr) {
        // It is queued first, so that the scratch goes back even if the queue fills up halfway.
        *scratch = {CUDDEV_OK, space, spare_table_bytes(call), {}};
        finish_job<<<1, THREADS, 0, cudaStreamTailLaunch>>>(call, scratch);
        status = launch_status(cudaGetLastError());
        if (status == CUDDEV_OK)
            return scratch;
        cuddev_free(call.heap, scratch);
    }
    conclude(call, status);
    return nullptr;
}

static __device__ void launch_work(const job &call, outcome &scratch, bool needs_clearing)
{
    workspace space = scratch.space;
    cudaError_t error =
        needs_clearing ? launch_clear(space.temporary, space.temporary_bytes) : cudaSuccess;
    if (error == cudaSuccess)
        error = run_algorithm(call, space);
    // If this launch fails, finish_job makes the copy, only more slowly.
    if (space.ended_in_spare && call.count > LONGEST_COPY_BY_ONE_BLOCK) {
        copy_back<<<blocks_for(call.count), THREADS>>>(call, space);
        space.ended_in_spare = cudaGetLastError() != cudaSuccess;
    }
    scratch.status = launch_status(error);
    scratch.space = space;
}

// One thread does the launching. The others only help to clear small tables, which saves a launch.
__global__ void run_job(job call)
{
    __shared__ outcome *scratch;
    if (threadIdx.x == 0) {
        const size_t capacity = call.count;
        if (call.device_count != nullptr)
            call.count = *call.device_count;
        scratch = prepare(call, capacity);
    }
    __syncthreads();
    if (scratch == nullptr)
        return;
    const bool clears_here =
        sorts(call) && scratch->space.temporary_bytes <= LONGEST_CLEAR_BY_ONE_BLOCK;
    if (clears_here)
        clear(scratch->space.temporary, scratch->space.temporary_bytes);
    __syncthreads();
    if (threadIdx.x == 0)
        launch_work(call, *scratch, sorts(call) && !clears_here);
}
