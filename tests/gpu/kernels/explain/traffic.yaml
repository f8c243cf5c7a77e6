description: The default fetches from DRAM what the winner finds in the cache
source: limits.cu
kernel: read_twice
problem: {n: 1 << 23}
tune: {far: [0, 1]}
block: 256
cover: n
args:
  - in: in float4[2 * n]
  - out: out float4[n]
  - distance: unsigned = far * n
  - weight: float = 0
default: {far: 1}
bytes: (2 + far) * n * sizeof(float4)
