description: One parameter decides the time, and the other reaches nothing
source: limits.cu
kernel: copy<float4>
problem: {n: 1 << 24}
tune: {block_x: [32, 64, 256], unused: [1, 2, 3]}
cover: n
args:
  - in: in float4[n]
  - out: out float4[n]
  - n: unsigned = n
default: {block_x: 256, unused: 1}
