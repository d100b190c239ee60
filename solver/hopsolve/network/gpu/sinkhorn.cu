// Sinkhorn matrices: everything in a step after the matrix products, with one block per replica.

// Gives `finish` the sum of `term(row, column)` along each row, with a warp to a row.
template <class Term, class Finish> __device__ void sum_rows(int size, Term term, Finish finish) {
    for (int row = threadIdx.x / WARP; row < size; row += blockDim.x / WARP) {
        float sum = 0;
        for (int column = threadIdx.x % WARP; column < size; column += WARP) sum += term(row, column);
        sum = warp_sum(sum);
        if (threadIdx.x % WARP == 0) finish(row, sum);
    }
    __syncthreads();
}

// The same down each column, with a thread to a column.
template <class Term, class Finish> __device__ void sum_columns(int size, Term term, Finish finish) {
    for (int column = threadIdx.x; column < size; column += blockDim.x) {
        float sum = 0;
        #pragma unroll 8
        for (int row = 0; row < size; row++) sum += term(row, column);
        finish(column, sum);
    }
    __syncthreads();
}

// Moves each potential by `rate * (field + excitation * output - potential) + noise`, sets the outputs to
// `exp(potential / T)`, and scales their rows and columns twice. `drives` keeps the last step's, for the damping.
// A row of `parameters` holds the temperature, the self-excitation, the noise and the highest rate.
// Each replica's `prices` and `scalings` hold those of its rows, then those of its columns.
KERNEL_OF(512) settle_matrices(int size, const float* fields, float* outputs, float* potentials, float* drives,
                               float* prices, float* scalings, float* rates, const float* heats, const float* warmths,
                               const float4* parameters, const int64* clock) {
    const int64 replica = blockIdx.x, first = replica * size * size;
    const float4 now = parameters[clock[0]];
    const float temperature = now.x, heat = heats[replica], last_rate = rates[replica];
    fields += first, outputs += first, potentials += first, drives += first;
    float *row_prices = prices + replica * 2 * size, *column_prices = row_prices + size;
    float *rows = scalings + replica * 2 * size, *columns = rows + size;

    float with_last = 0, with_itself = 0;
    for (int at = threadIdx.x; at < size * size; at += blockDim.x) {
        const float drive = rules::matrix_drive(fields[at], outputs[at], potentials[at], heat * warmths[at], now.y);
        with_last += drive * drives[at], with_itself += drive * drive;
        drives[at] = drive;
    }
    with_last = block_sum(with_last), with_itself = block_sum(with_itself);
    const float rate = rules::matrix_rate(last_rate, with_last, with_itself, now.w);
    if (threadIdx.x == 0) rates[replica] = rate;

    sum_rows(size, [&](int row, int column) {
        const int at = row * size + column;
        const float warmth = heat * warmths[at];
        const float noise = (random_bits(clock[1], clock[0], first + at) * 0x1p-32f - 0.5f) * 3.4641016f;
        const auto moved = rules::matrix_neuron(potentials[at], drives[at] * rate + now.z * noise * warmth,
                                                row_prices[row] + column_prices[column], 1 / (warmth * temperature));
        potentials[at] = moved.first;
        return outputs[at] = moved.second;
    }, [&](int row, float sum) { rows[row] = 1 / sum; });

    const auto by_row = [&](int row, int column) { return rows[row] * outputs[row * size + column]; };
    const auto scale_column = [&](int column, float sum) { columns[column] = 1 / sum; };
    sum_columns(size, by_row, scale_column);
    sum_rows(size, [&](int row, int column) { return outputs[row * size + column] * columns[column]; },
             [&](int row, float sum) { rows[row] = 1 / sum; });
    sum_columns(size, by_row, scale_column);

    const auto response = [&](int at) { return outputs[at] / (heat * warmths[at]); };
    sum_rows(size, [&](int row, int column) {
        outputs[row * size + column] *= rows[row] * columns[column];
        return response(row * size + column);
    }, [&](int row, float sum) {
        row_prices[row] = rules::matrix_price(row_prices[row], rows[row], sum, temperature);
    });
    sum_columns(size, [&](int row, int column) { return response(row * size + column); }, [&](int column, float sum) {
        column_prices[column] = rules::matrix_price(column_prices[column], columns[column], sum, temperature);
    });
}
