// Graded spins on a dense graph, laid out as [replica][neuron]. Neurons move in turn, as on the CPU. Within a stretch
// of 128 they feel each other's changes here, and one matrix product then passes the changes to every field.

constexpr int STRETCH_PARTS = 4;

// One warp per replica. `changes[replica][length]` gets the changes of the neurons from `first` on.
KERNEL_OF(128) sweep_stretch(const float* weights, const float* scales, int neurons, int first, int length,
                             int replicas, float* outputs, float* velocities, const float* fields, float* changes,
                             const float4* parameters, const int64* clock, const float* noise) {
    const int64 replica = thread_in_grid() / WARP, own = replica * neurons + first;
    const int lane = threadIdx.x % WARP;
    if (replica >= replicas) return;
    const float4 now = parameters[clock[0]];
    float field[STRETCH_PARTS];
    #pragma unroll
    for (int part = 0; part < STRETCH_PARTS; part++)
        field[part] = part * WARP + lane < length ? fields[own + part * WARP + lane] : 0;
    #pragma unroll
    for (int part = 0; part < STRETCH_PARTS; part++) {
        const int at = min(part * WARP + lane, length - 1), turns = min(WARP, length - part * WARP);
        if (turns <= 0) break;
        const float output = outputs[own + at], velocity = velocities[own + at], scale = scales[first + at];
        const float jitter = now.w * noise[random_bits(clock[1], clock[0], own + at) % NOISE_SIZE];
        Results2<float> kept = {};
        #pragma unroll 8
        for (int turn = 0; turn < turns; turn++) {
            const auto moved = rules::spin(output, velocity, scale * field[part] + jitter, now.x, now.y, now.z);
            if (lane == turn) kept = moved;
            const float change = __shfl_sync(WHOLE_WARP, moved.first - output, turn);
            const float* row = weights + int64(first + part * WARP + turn) * neurons + first;
            #pragma unroll
            for (int later = part; later < STRETCH_PARTS; later++)
                field[later] += change * __ldg(row + min(later * WARP + lane, length - 1));
        }
        if (lane >= turns) continue;
        outputs[own + at] = kept.first, velocities[own + at] = kept.second;
        changes[replica * length + at] = kept.first - output;
    }
}
