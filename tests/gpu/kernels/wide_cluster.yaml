source: wide_cluster.cu
kernel: count_cluster
tune:
  threads: [32, 64]
block: threads
grid: 32
args:
  - blocks: out int[32]
verify:
  expect: blocks[i] == 16
