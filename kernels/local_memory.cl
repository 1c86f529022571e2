// Neighbouring work-items read local memory `stride` elements apart.
#include "vector.h"

#define ELEMENTS (WORDS / WIDTH)

kernel __attribute__((vec_type_hint(T))) void read_local(
    global const T *values, global T *sums, uint stride, uint trips)
{
    // Twice the elements that a trip can start at, so that its loads need no wrapping.
    local T tile[2 * ELEMENTS];
    for (uint at = get_local_id(0); at < 2 * ELEMENTS; at += get_local_size(0))
        tile[at] = values[at];
    barrier(CLK_LOCAL_MEM_FENCE);

    T sum = 0;
    uint first = get_local_id(0) * stride;
    for (uint trip = 0; trip < trips; trip++) {
        local const T *from = tile + first % ELEMENTS;
#pragma unroll
        for (int load = 0; load < LOADS; load++)
            sum += from[load * (ELEMENTS / LOADS)];
        first += ADVANCE;
    }
    sums[get_global_id(0)] = sum;
}
