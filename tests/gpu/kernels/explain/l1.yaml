description: Reads of shared memory that all fall in one bank
source: limits.cu
kernel: read_one_bank
problem: {n: 1 << 20}
tune: {block_x: [128, 256, 512]}
cover: n
args:
  - out: out float[n]
  - reads: int = 64
default: {block_x: 256}
