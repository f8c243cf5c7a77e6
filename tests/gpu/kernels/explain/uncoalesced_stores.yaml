description: The default's warps run down the columns for their stores
source: limits.cu
kernel: fill_matrix
problem: {side: 4096}
tune: {width: "pow2(1, 256)"}
block: width, 256 / width
cover: side, side
args:
  - out: out float[side * side]
  - side: unsigned = side
default: {width: 2}
