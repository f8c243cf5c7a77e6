description: The default's shared memory leaves room for few warps
source: limits.cu
kernel: copy_through_shared
problem: {n: 1 << 23}
tune: {kib: [2, 16, 48]}
block: 128
cover: n
shared: kib * 1024
args:
  - in: in float4[n]
  - out: out float4[n]
default: {kib: 48}
