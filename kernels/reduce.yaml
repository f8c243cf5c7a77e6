description: the sum of an array down to one value, with the algorithm tuned too (--set T=float)
source: reduce.cu
kernel: reduce<T, algorithm, items>
problem: {n: 1 << 24, T: int}
tune:
  algorithm: [modulo, mask, indexed, interleaved, unrolled, shared, shuffle, vector_atomic, vector]
  items: [1, 4, 8]
  threads: pow2(128, 1024)
  blocks_per_sm: [0, 1, 2, 4, 8, 16] # for the grid-stride loops; 0 for the others
require:
  - (items == 1) == (algorithm == modulo or algorithm == mask or algorithm == indexed or algorithm == interleaved)
  - (blocks_per_sm > 0) == (algorithm == vector_atomic or algorithm == vector)
  - blocks_per_sm == 0 or 512 <= blocks_per_sm * threads <= 2048
block: threads
grid: "blocks_per_sm > 0 ? min(blocks_per_sm * gpu.sms, ceil_div(n, 4 * threads)) : ceil_div(n, items * threads)"
shared: "algorithm == shared ? threads * 8 : 0"
args:
  - values: scratch T[n] = randint(0, 255)
  - partials: "scratch (T == 'int' ? 'long long' : T)[grid.x] = zeros"
  - arrived: scratch unsigned[1] = zeros
  - total: "out (T == 'int' ? 'long long' : T)[1]"
  - n: size_t = n
zero: {buffers: [total], when: algorithm == vector_atomic}
then:
  - kernel: finish<T>
    when: blocks_per_sm == 0
    block: 512
    grid: min(ceil_div(grid.x, 4096), 256)
    args:
      - partials
      - sums: "scratch (T == 'int' ? 'long long' : T)[256] = zeros"
      - arrived
      - total
      - count: size_t = grid.x
default: {algorithm: modulo, items: 1, threads: 1024, blocks_per_sm: 0}
bytes: n * sizeof(T)
verify:
  expect: total[0] == sum(old(values))
  # A float total hides one lost element among millions, but not among thousands.
  also_at: {n: 4099}
