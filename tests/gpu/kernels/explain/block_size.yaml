description: The default's blocks are too small to fill a multiprocessor
source: limits.cu
kernel: sum_in_turn
problem: {n: 1 << 20}
tune: {block_x: [32, 128, 256]}
cover: n
args:
  - in: in float[n * 64]
  - out: out float[n]
  - n: unsigned = n
  - terms: int = 64
default: {block_x: 32}
