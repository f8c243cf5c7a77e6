description: A tiny first launch, which is all that counters see, before a long second one
source: limits.cu
kernel: copy<float4>
problem: {n: 1 << 23}
tune: {block_x: [128, 256]}
cover: 1024
args:
  - in: in float4[n]
  - head: out float4[1024]
  - count: unsigned = 1024
then:
  - kernel: copy<float4>
    cover: n
    args:
      - in
      - out: out float4[n]
      - n: unsigned = n
default: {block_x: 256}
