# tests/features.py writes the files.
source: lookup.cu
kernel: lookup
problem: {n: 1000}
tune:
  flaw: [0, 1]
block: 64
grid: 4
args:
  - table: in float[256] = file(table.raw)
  - index: in int[n] = file(index.npy)
  - y: out float[n]
  - n: int = n
  - shift: int = flaw
verify:
  reference: {y: file(y.npy)}
