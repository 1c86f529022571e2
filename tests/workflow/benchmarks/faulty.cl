kernel void add(global const uint *x, global volatile uint *y, uint addend, ulong nowhere)
{
    const size_t at = get_global_id(0);
    y[at] = x[at] + addend;
#ifdef FAULT_HANG
    while (nowhere)
        y[at] = 0;
#endif
#ifdef FAULT_CRASH
    *(global volatile uint *)nowhere = 0;
#endif
#ifdef FAULT_SYNTAX
    y[at] = undeclared;
#endif
#ifdef FAULT_WRONG
    y[at] = x[at];
#endif
}
