description: The default's registers leave room for few warps
source: limits.cu
kernel: copy_holding<held>
problem: {n: 1 << 23}
tune: {held: [4, 64, 160]}
block: 256
cover: n
args:
  - in: in float4[n]
  - out: out float4[n]
  - n: unsigned = n
  - never: int = 0
default: {held: 160}
