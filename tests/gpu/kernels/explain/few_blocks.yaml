description: The default has blocks for a quarter of the multiprocessors
source: limits.cu
kernel: multiply_add
problem: {n: 1 << 22}
tune: {quarters: [1, 4, 8]}
block: 1024
grid: ceil_div(quarters * gpu.sms, 4)
args:
  - in: in float[n]
  - out: out float[n]
  - n: unsigned = n
  - rounds: int = 8
  - wasted: int = 0
  - weight: float = 0
default: {quarters: 1}
