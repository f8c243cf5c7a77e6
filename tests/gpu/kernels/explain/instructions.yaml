description: The default computes what it does not use
source: limits.cu
kernel: multiply_add
problem: {n: 1 << 21}
tune: {wasted: [0, 32]}
block: 256
cover: n
args:
  - in: in float[n]
  - out: out float[n]
  - n: unsigned = n
  - rounds: int = 32
  - wasted: int = wasted
  - weight: float = 0
default: {wasted: 32}
