// A 5 by 5 stencil with its coefficients in constant memory. The image's edge repeats outwards.
constexpr int radius = 2;
constexpr int side = 2 * radius + 1;

__constant__ float weights[side][side];

__global__ void stencil(const float *__restrict__ in, float *__restrict__ out, int width,
                        int height)
{
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) {
        return;
    }
    float sum = 0;
    for (int down = 0; down < side; down++) {
        const int row = min(max(y + down - radius, 0), height - 1);
        for (int across = 0; across < side; across++) {
            const int column = min(max(x + across - radius, 0), width - 1);
            sum += weights[down][across] * in[row * width + column];
        }
    }
    out[y * width + x] = sum;
}
