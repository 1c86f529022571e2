kernel void add(global const uint *x, global uint *y, uint addend)
{
    const size_t at = get_global_id(0);
    y[at] = x[at] + addend;
}
