description: one two-way branch by thread parity, by warp parity, and as predicated statements
source: mathKernel.cu
kernel: mathKernel<variant>
problem: {n: 1 << 24}
tune:
  variant: [thread_parity, warp_parity, predicated]
  threads: pow2(64, 1024)
block: threads
cover: n
args:
  - x: in float[n]
  - y: out float[n]
  - n: size_t = n
default: {variant: thread_parity, threads: 256}
flops: 256 * n
counters: [branch_efficiency, warp_execution_efficiency]
verify:
  expect: "y[i] == (i % 2 == 0 ? x[i] * pow(0.998046875, 256) : x[i] + 256 * 0.25)"
