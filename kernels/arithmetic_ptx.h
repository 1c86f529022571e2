// Steps for NVIDIA's instructions that OpenCL C cannot name. Each works on whole 32-bit words.
// Vectors of halves have the same operands in every word, and reusing one spares the register file.

typedef union {
    T vector;
    uint words[sizeof(T) / 4];
} Words;

T step_in_ptx(T own, T other, T first, T second)
{
    Words x = {own};
    const Words z = {other}, p = {first}, q = {second};
#pragma unroll
    for (int i = 0; i < sizeof(T) / 4; i++)
        __asm__(
#if defined(OP_FMA) || defined(OP_MAD)
            "fma.rn.f16x2 %0, %1, %3, %4;"
#elif defined(OP_ADD)
            "add.rn.f16x2 %0, %1, %3;"
#elif defined(OP_MUL)
            "mul.rn.f16x2 %0, %1, %3;"
#elif defined(OP_SAD)
            "sad.u32 %0, %2, %3, %1;"
#elif defined(OP_ADD_CARRY)
            "add.cc.u32 %0, %1, %2; addc.u32 %0, %0, 0;"
#elif defined(OP_DOT4)
            "dp4a.u32.u32 %0, %2, %3, %1;"
#endif
            : "=r"(x.words[i])
            : "r"(x.words[i]), "r"(z.words[i]), "r"(p.words[0]), "r"(q.words[0]));
    return x.vector;
}
