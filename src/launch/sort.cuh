// CUB's radix sort, shaped for a launch from a kernel.
#ifndef CUDDEV_LAUNCH_SORT_CUH
#define CUDDEV_LAUNCH_SORT_CUH

#include "cub.cuh"

// Policies are not part of CUB's stable interface, so these are for the version that was measured.
#define HAVE_POLICIES (CUB_VERSION / 100 == 3000)

#if HAVE_POLICIES
/*
 * A kernel with shared memory gets two blocks on each multiprocessor when a kernel launches it,
 * however many would fit. CUB's small blocks then leave most of the GPU idle, so these are larger.
 */
template <class Key, class Value> struct two_block_policies {
    using stock =
        typename cub::detail::radix::policy_hub<Key, Value, unsigned long long>::Policy900;

    struct tile {
        static constexpr bool keys_only = std::is_same_v<Value, cub::NullType>;
        static constexpr int BLOCK_THREADS = keys_only ? 512 : 384;
        static constexpr int ITEMS_PER_THREAD = keys_only ? 22 : 26;
        // Faster by 3 to 6% on most keys, and slower by 7% where each byte has only two values.
        static constexpr cub::RadixRankAlgorithm RANKING =
            keys_only ? cub::RADIX_RANK_MATCH_EARLY_COUNTS_ATOMIC_OR
                      : cub::RADIX_RANK_MATCH_EARLY_COUNTS_ANY;
    };

    struct MaxPolicy : cub::ChainedPolicy<500, MaxPolicy, MaxPolicy> {
        enum { ONESWEEP = true, ONESWEEP_RADIX_BITS = 8 };
        // Its tile must be a power of two, or it miscounts past 2^30 keys.
        using HistogramPolicy =
            cub::AgentRadixSortHistogramPolicy<512, 32, 1, Key, ONESWEEP_RADIX_BITS>;
        using ExclusiveSumPolicy = typename stock::ExclusiveSumPolicy;
        using SingleTilePolicy = typename stock::SingleTilePolicy;
        using OnesweepPolicy =
            cub::AgentRadixSortOnesweepPolicy<tile::BLOCK_THREADS, tile::ITEMS_PER_THREAD, Key, 1,
                                              tile::RANKING, cub::BLOCK_SCAN_RAKING_MEMOIZE,
                                              cub::RADIX_SORT_STORE_DIRECT, ONESWEEP_RADIX_BITS,
                                              tile>;
    };
};
#endif

template <class Key, class Value>
__device__ cudaError_t dispatch(workspace &space, cub::DoubleBuffer<Key> &keys,
                                cub::DoubleBuffer<Value> &values, size_t count)
{
#if HAVE_POLICIES
    // Wider keys already fill a block's shared memory.
    if constexpr (sizeof(Key) == 4)
        return cub::DispatchRadixSort<
            cub::SortOrder::Ascending, Key, Value, unsigned long long,
            cub::detail::identity_decomposer_t,
            two_block_policies<Key, Value>>::Dispatch(space.temporary, space.temporary_bytes, keys,
                                                      values, count, 0, 32, true, nullptr);
    else
#endif
        return cub::DeviceRadixSort::SortPairs(space.temporary, space.temporary_bytes, keys, values,
                                               count);
}

template <class Key, class Value> __device__ cudaError_t sort(const job &call, workspace &space)
{
    cub::DoubleBuffer<Key> keys(static_cast<Key *>(call.first),
                                static_cast<Key *>(space.spare_keys));
    cub::DoubleBuffer<Value> values(static_cast<Value *>(call.second),
                                    static_cast<Value *>(space.spare_values));
    const cudaError_t error = dispatch(space, keys, values, call.count);
    space.ended_in_spare = error == cudaSuccess && keys.selector != 0;
    return error;
}

#endif
