description: The default's launch bounds make it spill
source: limits.cu
kernel: stir_within<blocks>
problem: {n: 1 << 18}
tune: {blocks: [2, 4, 8]}
block: 128
cover: n
args:
  - in: in float[n * 80]
  - out: out float[n]
  - n: unsigned = n
  - rounds: int = 64
default: {blocks: 8}
