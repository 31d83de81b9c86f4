/* OpenCL C 1.2's spelling of what the kernels use. cuda/dialect.cl is CUDA's. */
#pragma OPENCL FP_CONTRACT OFF

#define GROUP_SIZE 256
#define KERNEL __kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1)))
#define DEVICE static inline __attribute__((always_inline))
#define GLOBAL __global
#define LOCAL __local /* Of a pointer to what SHARED declares. */
#define SHARED __local __attribute__((aligned(16)))
#define UNROLL _Pragma("unroll")
#ifdef IS_CARD
#define UNROLL_ON_CARDS UNROLL
#else
#define UNROLL_ON_CARDS                                                                            \
    _Pragma("nounroll") /* On a CPU, it costs more to compile than it saves.                       \
                         */
#endif

#define THREAD ((int)get_local_id(0))
#define GROUP ((int)get_group_id(0))
#define synchronize() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

typedef char i8;
typedef uchar u8;
typedef short i16;
typedef ushort u16;
typedef uint u32;
typedef long i64;
typedef ulong u64;

#define float_of_bits as_float
#define bits_of_float as_uint
#define multiply_high mul_hi
#define compare_and_swap atomic_cmpxchg

#define ceilf ceil
#define cosf cos
#define erff erf
#define expf exp
#define expm1f expm1
#define fabsf fabs
#define floorf floor
#define fmaf fma
#define fmaxf fmax
#define log1pf log1p
#define logf log
#define powf pow
#define rintf rint
#define sinf sin
#define sqrtf sqrt
#define tanhf tanh

/* These need no cl_khr_fp16. */
DEVICE float from_float16(u16 bits) {
    return vload_half(0, (const half *)&bits);
}

DEVICE u16 to_float16(float value) {
    u16 bits;
    vstore_half_rte(value, 0, (half *)&bits);
    return bits;
}
