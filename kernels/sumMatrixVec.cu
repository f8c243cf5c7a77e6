// c = a + b on n floats. A thread moves `items` vectors of `width` floats at a time, and a grid
// smaller than the data strides over it.
template <int width> struct alignas(width * sizeof(float)) Floats {
    float lanes[width];
};

template <int width, int items>
__global__ void sumMatrixVec(const float *__restrict__ a, const float *__restrict__ b,
                             float *__restrict__ c, size_t n)
{
    using Vector = Floats<width>;
    const size_t vectors = n / width;
    const size_t tile = (size_t)blockDim.x * items;
    for (size_t first = blockIdx.x * tile + threadIdx.x; first < vectors;
         first += gridDim.x * tile) {
        // All the loads are issued before the first is waited for.
        Vector x[items], y[items];
        for (int item = 0; item < items; item++) {
            if (const size_t i = first + item * blockDim.x; i < vectors) {
                x[item] = reinterpret_cast<const Vector *>(a)[i];
                y[item] = reinterpret_cast<const Vector *>(b)[i];
            }
        }
        for (int item = 0; item < items; item++) {
            if (const size_t i = first + item * blockDim.x; i < vectors) {
                for (int lane = 0; lane < width; lane++) {
                    x[item].lanes[lane] += y[item].lanes[lane];
                }
                reinterpret_cast<Vector *>(c)[i] = x[item];
            }
        }
    }
    if (const size_t i = vectors * width + threadIdx.x; blockIdx.x == 0 && i < n) {
        c[i] = a[i] + b[i];
    }
}
