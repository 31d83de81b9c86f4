/* The functions that generated programs call. Comparisons are written so that NaN passes through.
 */

DEVICE float round_to_float16(float x) {
    return from_float16(to_float16(x));
}

DEVICE float round_to_bfloat16(float x) {
    return from_bfloat16(to_bfloat16(x));
}

DEVICE i64 saturate_integer(float x, i64 lowest, i64 highest) {
    return is_nan(x) ? 0 : x <= (float)lowest ? lowest : x >= (float)highest ? highest : (i64)x;
}

/* A large exponent loses its parity in a float. */
DEVICE float whole_power(float x, float exponent, int is_odd) {
    float magnitude = powf(fabsf(x), exponent);
    return is_odd && bits_of_float(x) >> 31 ? -magnitude : magnitude;
}

DEVICE float relu(float x) {
    return x < 0 ? 0 : x;
}

DEVICE float sigmoid(float x) {
    return 1 / (1 + expf(-x));
}

DEVICE float softplus(float x) {
    return relu(x) + log1pf(expf(-fabsf(x)));
}

DEVICE float hard_sigmoid(float x, float alpha, float beta) {
    float line = fmaf(alpha, x, beta);
    return line > 1 ? 1 : relu(line);
}

DEVICE float gelu(float x) {
    return 0.5f * x * (1 + erff(x * 0.70710678f));
}

/* (1 + tanh(u)) / 2 is sigmoid(2u). */
DEVICE float gelu_tanh(float x) {
    return x * sigmoid(1.59576912f * fmaf(0.044715f * x * x, x, x));
}
