# A template with a type and an integer, and dynamic shared memory. Each width gets its own pick.
source: softmax.cu
kernel: softmax<half, threads>
problem:
  rows: 8192
  columns: [256, 1024]
tune:
  threads: pow2(32, 1024)
block: threads
grid: rows
shared: columns * sizeof(half)
args:
  - x: in half[rows * columns] = normal(0, 1)
  - y: out half[rows * columns]
  - columns: int = columns
default: {threads: 256}
verify:
  expect: y[i] == exp(x[i]) / sum(k, 0, columns, exp(x[i - i % columns + k]))
  also_at: {rows: 3, columns: [1, 1001]}
