// Runs CUDA C on the CPU. Each thread of a block is a fibre, and runs as far as it can before the next gets a turn,
// forwards in one block and backwards in the next. So a missing barrier changes the result.

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#include <cmath>
#include <functional>
#include <type_traits>
#include <utility>

using std::exp, std::exp2, std::floor, std::fmax, std::fmin, std::log;

#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(threads)
#define __shared__ static

struct alignas(8) float2 { float x, y; };
struct alignas(16) float4 { float x, y, z, w; };
struct alignas(8) uint2 { unsigned x, y; };
struct Index { unsigned x, y; } threadIdx, blockIdx, blockDim, gridDim;
float4 bundle[1 << 14];  // the dynamic shared memory

namespace simulator {

void fail(const char* why) { fprintf(stderr, "simulated GPU: %s\n", why), abort(); }

struct Barrier { unsigned arrived, generation; } of_block, of_warp[32];
struct Fibre { jmp_buf place; bool made, done; Barrier* barrier; unsigned generation, exchanges; } fibres[1024];
jmp_buf scheduler;
std::function<void()> body;

void yield() { if (!_setjmp(fibres[threadIdx.x].place)) _longjmp(scheduler, 1); }

void wait_at(Barrier& barrier, unsigned count) {
    if (++barrier.arrived == count) return void(barrier = {0, barrier.generation + 1});
    fibres[threadIdx.x].barrier = &barrier, fibres[threadIdx.x].generation = barrier.generation;
    yield();
}

void fibre_main() {
    for (;;) body(), fibres[threadIdx.x].done = true, yield();
}

void resume(Fibre& fibre) {
    if (_setjmp(scheduler)) return;
    if (fibre.made) _longjmp(fibre.place, 1);
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = {malloc(1 << 16), 0, 1 << 16};
    makecontext(&context, fibre_main, 0);
    fibre.made = true;
    setcontext(&context);
}

void run_block() {
    static bool backwards;
    backwards = !backwards;
    const unsigned count = blockDim.x;
    for (unsigned at = 0; at < count; at++)
        fibres[at].done = false, fibres[at].barrier = nullptr, fibres[at].exchanges = 0;
    for (unsigned left = count; left;) {
        bool moved = false;
        for (unsigned warp = 0; warp < count; warp += 32)
            for (bool warp_moved = true; std::exchange(warp_moved, false);)
                for (unsigned at = warp; at < warp + 32 && at < count; at++) {
                    Fibre& fibre = fibres[threadIdx.x = backwards ? count - 1 - at : at];
                    if (fibre.done || (fibre.barrier && fibre.barrier->generation == fibre.generation)) continue;
                    resume(fibre);
                    left -= fibre.done, moved = warp_moved = true;
                }
        if (!moved) fail("some threads wait at a barrier or a shuffle that others never reach");
    }
}

// Publishes a value, waits for the warp, and returns the values of all its lanes.
template <class T> const T* exchange(const T& value) {
    static T values[2][1024];
    T* row = values[fibres[threadIdx.x].exchanges++ % 2];
    row[threadIdx.x] = value;
    wait_at(of_warp[threadIdx.x / 32], 32);
    return row + threadIdx.x / 32 * 32;
}

// A tensor core adds four exact products to a sum at once. It cuts all five to the 24 bits below the top of the
// largest, and cuts the result to a float. Both cuts are towards zero. Real ones keep a bit or two more.
float add_truncating(float sum, const double (&products)[4]) {
    double largest = std::fabs(sum);
    for (double product : products) largest = fmax(largest, std::fabs(product));
    if (largest == 0 || !std::isfinite(largest)) return sum + products[0] + products[1] + products[2] + products[3];
    const double unit = std::ldexp(1.0, std::ilogb(largest) - 23);
    double units = std::trunc(sum / unit);
    for (double product : products) units += std::trunc(product / unit);
    const double exact = units * unit;
    const float nearest = exact;
    return std::fabs(nearest) > std::fabs(exact) ? std::nextafter(nearest, 0.0f) : nearest;
}

// mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32, with the fragments of the PTX manual.
void mma(float (&sums)[4], const unsigned (&left)[4], const unsigned (&right)[2]) {
    struct Held { float left[4], right[2]; } held;
    const auto cut = [](unsigned bits) { return __builtin_bit_cast(float, bits & 0xffffe000); };
    for (int at = 0; at < 4; at++) held.left[at] = cut(left[at]), held.right[at % 2] = cut(right[at % 2]);
    const Held* lanes = exchange(held);
    for (int at = 0; at < 4; at++) {
        const int row = threadIdx.x % 32 / 4 + at / 2 * 8, column = threadIdx.x % 4 * 2 + at % 2;
        for (int half = 0; half < 2; half++) {
            double products[4];
            for (int k = 0; k < 4; k++) {
                const double from_left = lanes[row % 8 * 4 + k].left[row / 8 + half * 2];
                products[k] = from_left * lanes[column * 4 + k].right[half];
            }
            sums[at] = add_truncating(sums[at], products);
        }
    }
}

struct Argument { const void* value; size_t size; };

template <class T> T unpack(Argument argument) {
    if (argument.size != sizeof(T)) fail("an argument has the wrong size");
    T value = *static_cast<const T*>(argument.value);
    if constexpr (std::is_pointer_v<T>)
        if (reinterpret_cast<size_t>(value) % alignof(decltype(*value))) fail("an array is not aligned");
    return value;
}

template <class... T> void launch(void (*kernel)(T...), const unsigned* shape, const Argument* arguments) {
    const std::tuple<T...> values{unpack<T>(*arguments++)...};
    body = [&] { std::apply(kernel, values); };
    gridDim = {shape[0], shape[1]}, blockDim = {shape[2], 1};
    for (blockIdx.y = 0; blockIdx.y < gridDim.y; blockIdx.y++)
        for (blockIdx.x = 0; blockIdx.x < gridDim.x; blockIdx.x++) memset(bundle, 0xff, shape[3]), run_block();
}

}  // namespace simulator

void __syncthreads() { simulator::wait_at(simulator::of_block, blockDim.x); }
template <class T> T __shfl_sync(unsigned, T value, int lane) { return simulator::exchange(value)[lane]; }
template <class T> T __shfl_xor_sync(unsigned mask, T value, int bits) {
    return __shfl_sync(mask, value, (threadIdx.x % 32) ^ bits);
}
template <class T> T __shfl_up_sync(unsigned mask, T value, unsigned offset) {
    const unsigned lane = threadIdx.x % 32;
    return __shfl_sync(mask, value, lane >= offset ? lane - offset : lane);
}
template <class T> T __ldg(const T* address) { return *address; }
template <class T> T min(T a, T b) { return a < b ? a : b; }
template <class T> T max(T a, T b) { return a > b ? a : b; }
int __float_as_int(float value) { return __builtin_bit_cast(int, value); }
unsigned __float_as_uint(float value) { return __builtin_bit_cast(unsigned, value); }
float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
