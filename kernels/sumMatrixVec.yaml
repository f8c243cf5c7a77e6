description: c = a + b with the vector width, the work per thread and the grid tuned too
source: sumMatrixVec.cu
kernel: sumMatrixVec<width, items>
problem: {nx: 8192, ny: 8192}
tune:
  width: [1, 2, 4]
  items: [1, 2, 4]
  threads: pow2(128, 1024)
  blocks_per_sm: [0, 8, 32] # 0: as many blocks as cover the data once
block: threads
grid: "min(ceil_div(nx * ny, threads * items * width), blocks_per_sm > 0 ? blocks_per_sm * gpu.sms : 0x7FFFFFFF)"
args:
  - a: in float[nx * ny]
  - b: in float[nx * ny]
  - c: out float[nx * ny]
  - n: size_t = nx * ny
default: {width: 1, items: 1, threads: 256, blocks_per_sm: 0}
verify:
  expect: c[i] == a[i] + b[i]
  rtol: 1e-7 # one rounding
  atol: 0
