description: The default sleeps, which no figure shows
source: limits.cu
kernel: copy_and_sleep
problem: {n: 1 << 23}
tune: {sleep_ns: [0, 8000]}
block: 256
cover: n
args:
  - in: in float4[n]
  - out: out float4[n]
  - sleep_ns: unsigned = sleep_ns
default: {sleep_ns: 8000}
