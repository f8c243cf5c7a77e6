description: 4096 multiply-adds for each element
source: limits.cu
kernel: multiply_add
problem: {n: 1 << 21}
tune: {block_x: [128, 256, 512]}
cover: n
args:
  - in: in float[n]
  - out: out float[n]
  - n: unsigned = n
  - rounds: int = 64
  - wasted: int = 0
  - weight: float = 0
default: {block_x: 256}
flops: n * 64 * 64 * 2
