// Atomic adds, to one counter (`mask` is 0) or to one for each work-item (all its bits are set).
// The mask is an argument, because a compiler that sees one address merges a warp's adds into one.

#ifdef SPACE_LOCAL
#define COUNTERS local
#else
#define COUNTERS global
#endif

// `drift` is always 0. Without it, a compiler that runs a work-group in one thread could merge the adds.
void add_many(volatile COUNTERS uint *counter, uint drift, uint trips)
{
    for (uint trip = 0; trip < trips; trip++) {
#pragma unroll
        for (uint add = 0; add < ADDS; add++)
            atomic_add(counter + add * drift, (uint)get_global_id(0) + trip + add);
    }
}

kernel void add_atomically(global uint *totals, local uint *counters, uint mask, uint drift, uint trips)
{
#ifdef SPACE_LOCAL
    counters[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    add_many(counters + (get_local_id(0) & mask), drift, trips);
    barrier(CLK_LOCAL_MEM_FENCE);
    totals[get_global_id(0)] = counters[get_local_id(0)];
#else
    add_many(totals + (get_global_id(0) & mask), drift, trips);
#endif
}
