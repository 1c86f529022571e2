// Each work-item adds up samples along a path through the image, one row after another.
#include "common.h"

#ifdef NORMALISED_COORDINATES
#define COORDINATES CLK_NORMALIZED_COORDS_TRUE
#else
#define COORDINATES CLK_NORMALIZED_COORDS_FALSE
#endif
#ifdef FILTER_LINEAR
#define FILTERING CLK_FILTER_LINEAR
#else
#define FILTERING CLK_FILTER_NEAREST
#endif
constant sampler_t sampler = COORDINATES | FILTERING | CLK_ADDRESS_CLAMP_TO_EDGE;

#ifdef CHANNELS_RGBA
typedef float4 Texel;
#define CHANNELS_OF(sample) sample
#define TOTAL(sum) dot(sum, (float4)(1, 2, 3, 4))
#define LOAD(kind, at, texels) PASTE(kind, 4)(at, texels)
#else
typedef float Texel;
#define CHANNELS_OF(sample) (sample).x
#define TOTAL(sum) sum
#define LOAD(kind, at, texels) kind(at, texels)
#endif

#if defined(STORAGE_IMAGE2D)
#define SOURCE read_only image2d_t
#define SAMPLE(image, x, y) CHANNELS_OF(read_imagef(image, sampler, (float2)(x, y) * scale))
#elif defined(STORAGE_IMAGE1D_ARRAY)
#define SOURCE read_only image1d_array_t
#define SAMPLE(image, x, y) CHANNELS_OF(read_imagef(image, sampler, (float2)(x * scale.x, y - 0.5f)))
#else
#if defined(BUFFER_OF_HALF)
#define SOURCE global const half *
#define TEXEL(at) LOAD(vload_half, at, texels)
#elif defined(BUFFER_OF_UNORM8) && defined(CHANNELS_RGBA)
#define SOURCE global const uchar4 *
#define TEXEL(at) (convert_float4(texels[at]) * (1.0f / 255))
#elif defined(BUFFER_OF_UNORM8)
#define SOURCE global const uchar *
#define TEXEL(at) (texels[at] * (1.0f / 255))
#else
#define SOURCE global const Texel *
#define TEXEL(at) texels[at]
#endif
#define SAMPLE(image, x, y) by_hand(image, x, y, width, height)

Texel by_hand(SOURCE texels, float x, float y, int width, int height)
{
#ifdef FILTER_LINEAR
    const int column = (int)(x + 0.5f) - 1, row = (int)(y - 0.5f);
    const int left = max(column, 0), right = min(column + 1, width - 1);
    const float across = x - 0.5f - column;
    const Texel upper = mix(TEXEL(row * width + left), TEXEL(row * width + right), across);
#ifdef ROWS_CENTRE
    return upper;
#else
    const int below = min(row + 1, height - 1) * width;
    return mix(upper, mix(TEXEL(below + left), TEXEL(below + right), across), y - 0.5f - row);
#endif
#else
    return TEXEL((int)y * width + (int)x);
#endif
}
#endif

// Positions are whole sixteenths of a texel, so that the host can follow them exactly. Sampling 1/32
// further on keeps clear of the borders between texels, and needs no more than 8 bits of weight.
kernel void sample(SOURCE image, global float *sums, uint width, uint height, float row_offset,
                   uint samples, uint row_step, uint serial)
{
    const uint item = get_global_id(0) % (GRID * GRID);
#ifdef NORMALISED_COORDINATES
    const float2 scale = (float2)(1.0f / width, 1.0f / height);
#else
    const float2 scale = 1;
#endif
    // The curve is a projection of a square grid, which turns from its x axis to its y axis.
    const int from = item % GRID * width * 16 / GRID, to = item / GRID * width * 16 / GRID;
    const uint turn_a_row = (1023 << 16) / height;
    const uint stream = scramble(get_global_id(0) + scramble(serial));
    Texel sum = 0;
#pragma unroll 4
    for (uint step = 0; step < samples; step++) {
        uint row = step * row_step;
#if defined(ACCESS_CURVE)
        const int turn = row * turn_a_row >> 16;
        const int position = (from * 1024 + (to - from) * (turn * turn >> 10)) >> 10;
#elif defined(ACCESS_CACHED)
        const int position = item % 32 * 16 + (row * 5 & 255);
        row &= 7;
#else
        const uint random = scramble(stream + row);
        const int position = mul_hi(random, width * 16);
        row = mul_hi(random * 0x9E3779B1u, height);
#endif
        const float x = position * (1.0f / 16) + 1.0f / 32, y = (int)row + row_offset;
        sum += SAMPLE(image, x, y);
    }
    sums[item] = TOTAL(sum);
}
