source: types.cu
kernel: reverse<T>
problem: {n: 1001}
tune:
  T: [bf16, half, float, double, bool, int8_t, uint8_t, int16_t, uint16_t, int, unsigned,
      int64_t, uint64_t]
  flaw: [0, 1]
block: 128
cover: n
args:
  - x: in T[n]
  - y: out T[n]
  - wide: out double[n]
  - n: int = n
  - shift: int = flaw
verify:
  expect:
    - y[i] == x[n - 1 - i]
    - wide[i] == x[i]
  rtol: 0
