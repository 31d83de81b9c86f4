/* CUDA's spelling of what the kernels use. It needs none of the toolkit's headers. */
#define GROUP_SIZE 256
#define KERNEL extern "C" __global__ __launch_bounds__(GROUP_SIZE)
#define DEVICE static __device__ __forceinline__
#define GLOBAL
#define LOCAL
#define SHARED __shared__ __align__(16)
#define UNROLL _Pragma("unroll")
#define UNROLL_ON_CARDS UNROLL

#define THREAD ((int)threadIdx.x)
#define GROUP ((int)blockIdx.x)
#define synchronize() __syncthreads()

typedef signed char i8;
typedef unsigned char u8;
typedef short i16;
typedef unsigned short u16;
typedef unsigned u32;
typedef long long i64;
typedef unsigned long long u64;

#define float_of_bits __uint_as_float
#define bits_of_float __float_as_uint
#define multiply_high __umulhi
#define compare_and_swap atomicCAS

#define INFINITY __uint_as_float(0x7f800000u)
#define NAN __uint_as_float(0x7fc00000u)

DEVICE float from_float16(u16 bits) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}

DEVICE u16 to_float16(float value) {
    u16 bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}
