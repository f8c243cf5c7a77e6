// Declares clusters of 16 blocks, which a launch must opt in to.
#include <cooperative_groups.h>

__global__ void __cluster_dims__(16, 1, 1) count_cluster(int *blocks)
{
    blocks[blockIdx.x] = cooperative_groups::this_cluster().num_blocks();
}
