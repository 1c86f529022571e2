// Reduces `length` values to one result for each work-group.
#include "vector.h"

// The operation's name cannot come as a macro's value: PoCL's `max` and `min` are macros themselves.
#if defined(OP_ADD)
#define COMBINE(a, b) ((a) + (b))
#define BUILTIN(scope) scope##_reduce_add
#elif defined(OP_MAX)
#define COMBINE(a, b) max(a, b)
#define BUILTIN(scope) scope##_reduce_max
#else
#define COMBINE(a, b) min(a, b)
#define BUILTIN(scope) scope##_reduce_min
#endif

// Halves the active items until one is left. The group's size need not be a power of two.
SCALAR tree(SCALAR value, local SCALAR *partial)
{
    const uint id = get_local_id(0);
    partial[id] = value;
    for (uint active = get_local_size(0); active > 1;) {
        const uint kept = (active + 1) / 2;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id + kept < active)
            partial[id] = value = COMBINE(value, partial[id + kept]);
        active = kept;
    }
    return value;
}

#ifdef VARIANT_SUBGROUP
#if SHUFFLE
// NVIDIA's driver has no sub-group functions, but its warps can shuffle.
#define SUBGROUP_SIZE 32
#define SUBGROUPS (get_local_size(0) / 32)
#define SUBGROUP_ID (get_local_id(0) / 32)
#define LANE (get_local_id(0) % 32)

SCALAR subgroup_reduce(SCALAR value)
{
#pragma unroll
    for (uint distance = 16; distance > 0; distance /= 2) {
        union { SCALAR value; uint words[sizeof(SCALAR) / 4]; } other = {value};
#pragma unroll
        for (int word = 0; word < sizeof(SCALAR) / 4; word++)
            __asm__ volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, -1;" : "+r"(other.words[word]) : "r"(distance));
        value = COMBINE(value, other.value);
    }
    return value;
}
#else
#ifdef cl_khr_subgroups
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#endif
#define SUBGROUP_SIZE get_sub_group_size()
#define SUBGROUPS get_num_sub_groups()
#define SUBGROUP_ID get_sub_group_id()
#define LANE get_sub_group_local_id()
#define subgroup_reduce BUILTIN(sub_group)
#endif

SCALAR by_subgroups(SCALAR value, SCALAR neutral, local SCALAR *partial)
{
    value = subgroup_reduce(value);
    if (LANE == 0)
        partial[SUBGROUP_ID] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (SUBGROUP_ID != 0)
        return value;
    value = neutral;
    for (uint at = LANE; at < SUBGROUPS; at += SUBGROUP_SIZE)
        value = COMBINE(value, partial[at]);
    return subgroup_reduce(value);
}
#endif

#ifdef VARIANT_TUNED
// Each item first combines `loads` vectors of the group's block. Only the last block checks bounds.
SCALAR own_part(global const SCALAR *values, ulong length, uint loads, SCALAR neutral)
{
    const size_t size = get_local_size(0), first = get_group_id(0) * size * loads + get_local_id(0);
    if ((ulong)(get_group_id(0) + 1) * size * loads * WIDTH > length) {
        for (ulong at = get_group_id(0) * size * loads * WIDTH + get_local_id(0); at < length; at += size)
            neutral = COMBINE(neutral, values[at]);
        return neutral;
    }
    // Four streams a quarter of the block apart keep more loads in flight.
    global const T *vectors = (global const T *)values + first;
    const size_t quarter = size * loads / 4;
    union { T vector; SCALAR lanes[WIDTH]; } all = {(T)neutral};
#pragma unroll 2
    for (size_t at = 0; at < quarter; at += size) {
        const T early = COMBINE(vectors[at], vectors[at + quarter]);
        const T late = COMBINE(vectors[at + 2 * quarter], vectors[at + 3 * quarter]);
        all.vector = COMBINE(all.vector, COMBINE(early, late));
    }
#pragma unroll
    for (int lane = 0; lane < WIDTH; lane++)
        neutral = COMBINE(neutral, all.lanes[lane]);
    return neutral;
}
#endif

kernel void reduce(global const SCALAR *values, global SCALAR *results, local SCALAR *partial,
                   ulong length, uint loads, SCALAR neutral)
{
#ifdef VARIANT_TUNED
    SCALAR value = own_part(values, length, loads, neutral);
#else
    SCALAR value = get_global_id(0) < length ? values[get_global_id(0)] : neutral;
#endif
#if defined(VARIANT_BUILTIN)
    value = BUILTIN(work_group)(value);
#elif defined(VARIANT_SUBGROUP)
    value = by_subgroups(value, neutral, partial);
#else
    value = tree(value, partial);
#endif
    if (get_local_id(0) == 0)
        results[get_group_id(0)] = value;
}
