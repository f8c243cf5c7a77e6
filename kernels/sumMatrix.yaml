description: c = a + b on a matrix of floats, one thread per element
source: sumMatrix.cu
kernel: sumMatrix
problem: {nx: 8192, ny: 8192}
cover: nx, ny
args:
  - a: in float[nx * ny]
  - b: in float[nx * ny]
  - c: out float[nx * ny]
  - nx: size_t = nx
  - ny: size_t = ny
default: {block_x: 32, block_y: 32}
verify:
  expect: c[i] == a[i] + b[i]
  rtol: 1e-7 # one rounding
  atol: 0
