description: The default's warps run down the columns for their loads
source: limits.cu
kernel: copy_matrix
problem: {side: 4096}
tune: {width: "pow2(1, 256)"}
block: width, 256 / width
cover: side, side
args:
  - in: in float[side * side]
  - out: out float[side * side]
  - side: unsigned = side
default: {width: 2}
