# The default is flawed, so only the reference kernel can tell which configuration is right.
source: lookup.cu
kernel: lookup
problem: {n: 1000}
tune:
  flaw: [1, 0]
block: 64
grid: 4
args:
  - table: in float[256]
  - index: in int[n] = randint(0, 255)
  - y: out float[n]
  - n: int = n
  - shift: int = flaw
default: {flaw: 1}
verify:
  reference:
    kernel: one_by_one
    block: 1
    grid: 1
    args: [table, index, y, n]
