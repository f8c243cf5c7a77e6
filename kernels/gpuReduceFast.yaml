description: partial sums of ints by neighboured pairs; a bit mask picks the threads
source: gpuReduce.cu
kernel: gpuReduceFast
problem: {n: 1 << 24}
tune:
  threads: pow2(32, 1024)
block: threads
cover: n
args:
  - values: scratch int[n] = randint(0, 255)
  - partials: out int[grid.x]
  - n: size_t = n
default: {threads: 1024}
bytes: 4 * n + 4 * grid.x
counters: [gst_efficiency, gld_transactions, gst_transactions]
verify:
  expect: partials[i] == sum(k, i * threads, min((i + 1) * threads, n), old(values)[k])
