source: launches.cu
kernel: ask_neighbour
tune:
  blocks: [2, 4]
  flaw: [0, 1]
block: 1
grid: 32
cluster: blocks << flaw
args:
  - neighbours: out int[32]
verify:
  expect: neighbours[i] == i - i % blocks + (i + 1) % blocks
