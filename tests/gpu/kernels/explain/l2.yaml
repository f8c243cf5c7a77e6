description: Many reads of a table that fits in L2
source: limits.cu
kernel: read_from_l2
problem: {n: 1 << 20, size: 1 << 17}
tune: {block_x: [128, 256, 512]}
cover: n
args:
  - table: in float4[size]
  - out: out float[n]
  - size: unsigned = size
  - reads: int = 64
default: {block_x: 256}
