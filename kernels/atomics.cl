// Atomic adds, to one counter (`mask` is 0) or to one for each work-item (all its bits are set).
// The mask is an argument, because a compiler that sees one address merges a warp's adds into one.

#ifdef SPACE_LOCAL
#define SPACE_OF_COUNTERS local
#else
#define SPACE_OF_COUNTERS global
#endif

void add_many(volatile SPACE_OF_COUNTERS uint *counter, uint trips)
{
    for (uint trip = 0; trip < trips; trip++) {
#pragma unroll
        for (uint add = 0; add < ADDS; add++)
            atomic_add(counter, (uint)get_global_id(0) + trip + add);
    }
}

kernel void add_atomically(global uint *totals, local uint *counters, uint mask, uint trips)
{
#ifdef SPACE_LOCAL
    counters[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    add_many(counters + (get_local_id(0) & mask), trips);
    barrier(CLK_LOCAL_MEM_FENCE);
    totals[get_global_id(0)] = counters[get_local_id(0)];
#else
    add_many(totals + (get_global_id(0) & mask), trips);
#endif
}
