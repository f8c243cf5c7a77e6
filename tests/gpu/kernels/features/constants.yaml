source: constants.cu
kernel: row_sums
problem: {n: 32, size: 50}
tune:
  T: [int]
  x: [2, 3]
  factor: [1, 4]
  flaw: [0, 1]
constants: [n, size, T, x, factor]
block: n
grid: 1
args:
  - values: in T[n * size]
  - sums: out T[n]
  - columns: int = size - flaw
verify:
  expect: sums[i] == x * sum(k, 0, size, values[i * size + k]) + n
