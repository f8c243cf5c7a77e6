description: The default has a few blocks more than the GPU holds at once
source: limits.cu
kernel: multiply_add
problem: {n: 1 << 23}
tune: {extra: [0, 4, 16]}
block: 1024
grid: 2 * gpu.sms + extra
args:
  - in: in float[n]
  - out: out float[n]
  - n: unsigned = n
  - rounds: int = 8
  - wasted: int = 0
  - weight: float = 0
default: {extra: 4}
