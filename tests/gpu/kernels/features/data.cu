// A kernel whose data arrives in a struct, in constant memory and in device variables.
struct view {
    char tag;
    const int *from;
    struct {
        short offset;
        double factor;
    } map;
    int *to;
    int count;
};

__constant__ int weights[4];
namespace settings
{
__constant__ int bias;
}
__device__ long long shift;
__device__ int echoes[64];
__device__ int visits;

__global__ void gather(view data, const int *optional)
{
    const int i = threadIdx.x;
    if (i < data.count) {
        data.to[i] = int(data.from[i] * data.map.factor) + data.map.offset + data.tag +
                     (optional ? 1000 : 0);
    }
    echoes[i] = weights[i % 4] + settings::bias + int(shift >> 32);
    atomicAdd(&visits, 1);
}
