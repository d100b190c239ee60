// Batched matrix products on tensor cores. CuPy cannot record cuBLAS in a graph.

// The warp adds a 16 x 8 tile times an 8 x 8 one to `sums`. Lane `4 * group + member` holds
// `left` at (group, member), (group + 8, member), (group, member + 4) and (group + 8, member + 4),
// `right` at (member, group) and (member + 4, group), and
// `sums` at (group, 2 * member), the next column, and the same two of row group + 8.
__device__ void multiply_tiles(float (&sums)[4], const unsigned (&left)[4], const unsigned (&right)[2]) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "r"(right[0]), "r"(right[1]));
}

// Tensor cores read 11 bits of a number. With a second part for the next 11, products are nearly as exact as floats.
template <int SIZE> struct Fragment {
    unsigned high[SIZE], low[SIZE];

    __device__ void load(int at, const float* matrix, int row, int column, int rows, int columns) {
        const float value = row < rows && column < columns ? matrix[int64(row) * columns + column] : 0.0f;
        high[at] = __float_as_uint(value) & 0xffffe000;
        low[at] = __float_as_uint(value - __uint_as_float(high[at]));
    }
};

// `products[b] = starts[b] + lefts[b] @ rights[b]` for `b = blockIdx.y`. A stride of 0 shares one matrix among all,
// and `starts` may be `products`. Each warp makes 32 x 32 entries.
KERNEL_OF(128) multiply(const float* lefts, int64 left_stride, const float* rights, int64 right_stride,
                        const float* starts, int64 start_stride, int has_start, float* products,
                        int rows, int columns, int depth) {
    const int tile = thread_in_grid() / WARP, across = (columns + 31) / 32;
    const int top = tile / across * 32, side = tile % across * 32;
    if (top >= rows) return;
    const int group = threadIdx.x % WARP / 4, member = threadIdx.x % 4;
    const float *left = lefts + blockIdx.y * left_stride, *right = rights + blockIdx.y * right_stride;
    float sums[2][4][4] = {};
    #pragma unroll 2
    for (int inner = member; inner - member < depth; inner += 8) {
        Fragment<4> from_left[2];
        Fragment<2> from_right[4];
        #pragma unroll
        for (int at = 0; at < 8; at++) {
            const int row = top + at / 4 * 16 + at % 2 * 8 + group;
            from_left[at / 4].load(at % 4, left, row, inner + at / 2 % 2 * 4, rows, depth);
            from_right[at / 2].load(at % 2, right, inner + at % 2 * 4, side + at / 2 * 8 + group, depth, columns);
        }
        #pragma unroll
        for (int at = 0; at < 8; at++) {
            const int down = at / 4, along = at % 4;
            multiply_tiles(sums[down][along], from_left[down].low, from_right[along].high);
            multiply_tiles(sums[down][along], from_left[down].high, from_right[along].low);
            multiply_tiles(sums[down][along], from_left[down].high, from_right[along].high);
        }
    }
    const float* start = starts + blockIdx.y * start_stride;
    float* product = products + blockIdx.y * int64(rows) * columns;
    #pragma unroll
    for (int at = 0; at < 32; at++) {
        const int down = at / 16, along = at / 4 % 4, part = at % 4;
        const int row = top + down * 16 + part / 2 * 8 + group, column = side + along * 8 + 2 * member + part % 2;
        const int64 place = int64(row) * columns + column;
        if (row < rows && column < columns) product[place] = sums[down][along][part] + (has_start ? start[place] : 0);
    }
}
