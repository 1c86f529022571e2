// The harness's own kernels. They are never timed.
#include "common.h"

// Random.__getitem__ computes the same on the host.
kernel void fill(global uint2 *blocks, ulong count, uint seed, uint2 varied, uint2 fixed)
{
    const ulong block = get_global_id(0);
    if (block >= count)
        return;
    const uint low = scramble((uint)block + seed);
    const uint high = scramble(low + (uint)(block >> 32) + 1);
    blocks[block] = ((uint2)(low, high) & varied) | fixed;
}

// Picks bytes out of a buffer that is too large to read back.
kernel void pick(global const uchar *buffer, global const ulong *offsets, global uchar *picked)
{
    picked[get_global_id(0)] = buffer[offsets[get_global_id(0)]];
}
