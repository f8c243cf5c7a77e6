source: steps.cu
kernel: copy_once
problem: {n: 65536}
tune:
  threads: [64, 256]
  flaw: [0, 1]
block: threads
cover: n
args:
  - tickets: out int[n]
  - x: in int[n]
  - y: out int[n]
zero:
  buffers: [tickets]
  when: flaw == 0
counters: [gld_transactions]
verify:
  expect: y[i] == x[i] and tickets[i] == 1
