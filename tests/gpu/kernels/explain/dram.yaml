description: A wide copy, which DRAM limits
source: limits.cu
kernel: copy<float4>
problem: {n: 1 << 24}
tune: {block_x: [128, 256, 512, 1024]}
cover: n
args:
  - in: in float4[n]
  - out: out float4[n]
  - n: unsigned = n
default: {block_x: 256}
