# Launch 1 of scale(float const*, float*, float, int)
# on NVIDIA H100 80GB HBM3
name: scale
source: kernel.cubin
kernel: "_Z5scalePKfPffi"
problem: {threads_x: 1024}
tune:
  block_x: [256, 4, 8, 16, 32, 64, 128, 512, 1024]
require:
  # Exactly the same threads, since the kernel may have no bounds check.
  - threads_x % block_x == 0
  - 32 <= block_x <= 1024 or (block_x == 256)
cover: threads_x
default: {block_x: 256}
args:
  # float const*
  - argument_0: uint64_t = 0x7f0000000000 # in memory_1
  # float*
  - argument_1: uint64_t = 0x7f0000200000 # in memory_2
  # float
  - argument_2: float = 2.00000000000000000e+00
  # int
  - argument_3: int32_t = 16
capture:
  memory: # restored at the same addresses
    - "memory_1": in float[16] = file(1.before)
    - "memory_2": inout float[16] = file(2.before)
  addresses:
    memory_1: 0x7f0000000000
    memory_2: 0x7f0000200000
symbols:
  - "offsets": in uint32_t[16] = file(0.before)
verify:
  reference:
    "memory_2": file(2.after)
