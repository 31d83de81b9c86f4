/* What every kernel may use. The host adds `arguments`, PARAMETERS and ARGUMENTS: see call.h.
 * Products and sums are fused only where fmaf says so. */

#define ITEM (GROUP * GROUP_SIZE + THREAD)

typedef struct {
    int value;
    u32 multiplier, shift;
} divisor;

/* `number` is not negative. */
DEVICE int divide(int number, divisor by) {
    return (int)((multiply_high((u32)number, by.multiplier) + (u32)number) >> by.shift);
}

/* Gives the remainder, and leaves the quotient. */
DEVICE int take(int *number, divisor by) {
    int quotient = divide(*number, by);
    int remainder = *number - quotient * by.value;
    *number = quotient;
    return remainder;
}

/* Where the element lies that is number `index` of a walk over `sizes`, the last one fastest. */
DEVICE int offset_of(int index, const divisor *sizes, const int *strides, int rank) {
    int offset = 0;
    for (int axis = rank - 1; axis > 0; axis--)
        offset += take(&index, sizes[axis]) * strides[axis];
    return offset + index * strides[0];
}

DEVICE int is_within(int index, int size) {
    return (u32)index < (u32)size;
}

DEVICE int is_nan(float x) {
    return x != x;
}

/* Unlike fminf and fmaxf, these pass NaN on. */
DEVICE float least(float a, float b) {
    return b < a || is_nan(b) ? b : a;
}

DEVICE float greatest(float a, float b) {
    return b > a || is_nan(b) ? b : a;
}

DEVICE float from_bfloat16(u16 bits) {
    return float_of_bits((u32)bits << 16);
}

DEVICE u16 to_bfloat16(float value) {
    u32 bits = bits_of_float(value);
    return (u16)(is_nan(value) ? 0x7fc0u : (bits + 0x7fffu + (bits >> 16 & 1)) >> 16);
}
