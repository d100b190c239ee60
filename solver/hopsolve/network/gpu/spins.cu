// Graded spins on a sparse graph. A bundle of replicas is laid out as [neuron][quad], with four replicas to a quad,
// so the threads of one neuron read one run of memory for each edge.

struct Rows {  // as `spin_layout.Layout`, whose rows have an even length
    const unsigned *order, *starts;
    const uint2* sources;
    const float2* weights;
};

// A neuron gets `quads * parts` neighbouring threads of one warp. Each part sums some of its inputs.
struct Seat {
    int quads, parts, quad, part, row, rows_at_once;

    __device__ Seat(int thread, int threads, int quads, int parts)
        : quads(quads), parts(parts), quad(thread % quads), part(thread / quads % parts),
          row(thread / (quads * parts)), rows_at_once(threads / (quads * parts)) {}
};

__device__ void add_scaled(float4& sum, float4 values, float weight) {
    sum.x += values.x * weight, sum.y += values.y * weight, sum.z += values.z * weight, sum.w += values.w * weight;
}

// This seat's part of the row's sum of weights times outputs, for its four replicas.
__device__ float4 partial_field(Rows rows, const float4* outputs, int row, Seat seat) {
    float4 field = {};
    const unsigned end = rows.starts[row + 1] / 2;
    #pragma unroll 4
    for (unsigned pair = rows.starts[row] / 2 + seat.part; pair < end; pair += seat.parts) {
        const uint2 sources = __ldg(rows.sources + pair);
        const float2 weights = __ldg(rows.weights + pair);
        add_scaled(field, outputs[sources.x * seat.quads + seat.quad], weights.x);
        add_scaled(field, outputs[sources.y * seat.quads + seat.quad], weights.y);
    }
    return field;
}

__device__ void move_spin(float& output, float& velocity, float drive, float4 now) {
    const auto moved = rules::spin(output, velocity, drive, now.x, now.y, now.z);
    output = moved.first, velocity = moved.second;
}

// Updates the rows from `begin` to `end`, which share no edge. `now` holds inertia, rate, leak and noise.
__device__ __forceinline__ void update_class(Rows rows, int begin, int end, float4* outputs, float4* velocities,
                                             Seat seat, float4 now, const float4* noise, int64 seed, int64 step) {
    const int in_warp = threadIdx.x % WARP / (seat.quads * seat.parts);
    for (int row = begin + seat.row; row - in_warp < end; row += seat.rows_at_once) {
        float4 drive = row < end ? partial_field(rows, outputs, row, seat) : float4{};
        for (int offset = seat.quads; offset < seat.quads * seat.parts; offset *= 2) {
            drive.x += __shfl_xor_sync(WHOLE_WARP, drive.x, offset);
            drive.y += __shfl_xor_sync(WHOLE_WARP, drive.y, offset);
            drive.z += __shfl_xor_sync(WHOLE_WARP, drive.z, offset);
            drive.w += __shfl_xor_sync(WHOLE_WARP, drive.w, offset);
        }
        if (row >= end || seat.part) continue;
        const unsigned by_neuron = rows.order[row] * seat.quads + seat.quad, by_row = row * seat.quads + seat.quad;
        add_scaled(drive, __ldg(noise + random_bits(seed, step, by_row) % (NOISE_SIZE / 4)), now.w);
        float4 output = outputs[by_neuron], velocity = velocities[by_row];
        move_spin(output.x, velocity.x, drive.x, now), move_spin(output.y, velocity.y, drive.y, now);
        move_spin(output.z, velocity.z, drive.z, now), move_spin(output.w, velocity.w, drive.w, now);
        outputs[by_neuron] = output, velocities[by_row] = velocity;
    }
}

// One block per bundle, which it keeps in shared memory. A step updates each colour class, under a row of `parameters`.
KERNEL_OF(1024) sweep_in_shared_memory(const unsigned* order, const unsigned* starts, const uint2* sources,
                                       const float2* weights, const int* class_starts, int classes, int neurons,
                                       int quads, int parts, float4* outputs, float4* velocities,
                                       const float4* parameters, int steps, const float4* noise, int64 seed) {
    extern __shared__ float4 bundle[];
    const Seat seat(threadIdx.x, blockDim.x, quads, parts);
    const int size = neurons * quads;
    outputs += int64(blockIdx.x) * size, velocities += int64(blockIdx.x) * size;
    for (int at = threadIdx.x; at < size; at += blockDim.x) bundle[at] = outputs[at];
    __syncthreads();
    for (int step = 0; step < steps; step++)
        for (int colour = 0; colour < classes; colour++) {
            update_class({order, starts, sources, weights}, class_starts[colour], class_starts[colour + 1], bundle,
                         velocities, seat, parameters[step], noise, seed ^ (int64(blockIdx.x) << 32), step);
            __syncthreads();
        }
    for (int at = threadIdx.x; at < size; at += blockDim.x) outputs[at] = bundle[at];
}

// One colour class of a graph too large for shared memory. `blockIdx.y` is the bundle.
KERNEL sweep_class(const unsigned* order, const unsigned* starts, const uint2* sources, const float2* weights,
                   int begin, int end, int neurons, int quads, int parts, float4* outputs, float4* velocities,
                   const float4* parameters, const int64* clock, const float4* noise) {
    const int64 first = int64(blockIdx.y) * neurons * quads;
    update_class({order, starts, sources, weights}, begin, end, outputs + first, velocities + first,
                 Seat(thread_in_grid(), gridDim.x * blockDim.x, quads, parts), parameters[clock[0]], noise,
                 clock[1] ^ (int64(blockIdx.y) << 32), clock[0]);
}

// `sums[bundle][block][replica]` gets that block's part of the sum of outputs times true fields.
KERNEL_OF(256) spin_energies(const unsigned* order, const unsigned* starts, const uint2* sources,
                             const float2* weights, const double* unscale, int neurons, int quads,
                             const float4* outputs, double* sums) {
    __shared__ double by_thread[256 * 4];
    const Seat seat(thread_in_grid(), gridDim.x * blockDim.x, quads, 1);
    outputs += int64(blockIdx.y) * neurons * quads;
    double* own = by_thread + 4 * threadIdx.x;
    own[0] = own[1] = own[2] = own[3] = 0;
    for (int row = seat.row; row < neurons; row += seat.rows_at_once) {
        const float4 field = partial_field({order, starts, sources, weights}, outputs, row, seat);
        const float4 output = outputs[order[row] * quads + seat.quad];
        own[0] += field.x * output.x * unscale[row], own[1] += field.y * output.y * unscale[row];
        own[2] += field.z * output.z * unscale[row], own[3] += field.w * output.w * unscale[row];
    }
    __syncthreads();
    if (threadIdx.x >= 4 * quads) return;
    double sum = 0;
    for (int at = threadIdx.x; at < 4 * blockDim.x; at += 4 * quads) sum += by_thread[at];
    sums[(blockIdx.y * gridDim.x + blockIdx.x) * 4 * quads + threadIdx.x] = sum;
}

// Puts every neuron at rest, with an output of `spread` times logistic noise.
KERNEL scatter_spins(float* outputs, float* velocities, int64 size, float spread, const float* noise, int64 seed) {
    const int64 at = thread_in_grid();
    if (at >= size) return;
    outputs[at] = fmaxf(fminf(spread * noise[random_bits(seed, 0, at) % NOISE_SIZE], 1), -1);
    velocities[at] = 0;
}
