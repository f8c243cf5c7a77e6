description: The default has more blocks than the GPU can start in the time of the work
source: limits.cu
kernel: copy<float>
problem: {n: 1 << 25}
tune: {block_x: [64, 128, 256, 512]}
cover: n
args:
  - in: in float[n]
  - out: out float[n]
  - n: unsigned = n
default: {block_x: 64}
