description: So little work that the launch is most of it
source: limits.cu
kernel: copy<float>
problem: {n: 1024}
tune: {block_x: [128, 256]}
cover: n
args:
  - in: in float[n]
  - out: out float[n]
  - n: unsigned = n
default: {block_x: 256}
