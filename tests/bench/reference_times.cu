// An exhaustive measurement of sumMatrix, to judge the tuner's picks by. Prints each shape's time.
//
//     reference_times SIDE cold|warm ROUNDS BLOCK_X BLOCK_Y [BLOCK_X BLOCK_Y ...]
#include "sumMatrix.cu"
#include "timer.cuh"

int main(int argc, char **argv)
{
    const size_t side = std::atoi(argv[1]);
    const float *a = filled<float>(side * side), *b = filled<float>(side * side);
    float *c = filled<float>(side * side);
    std::vector<std::function<void()>> launches;
    for (int i = 4; i + 1 < argc; i += 2) {
        const dim3 block(std::atoi(argv[i]), std::atoi(argv[i + 1]));
        const dim3 grid((side + block.x - 1) / block.x, (side + block.y - 1) / block.y);
        launches.push_back([=] { sumMatrix<<<grid, block>>>(a, b, c, side, side); });
    }
    for (double time_us : time_each(launches, std::atoi(argv[3]), argv[2][0] == 'w')) {
        std::printf("%.4f\n", time_us);
    }
}
