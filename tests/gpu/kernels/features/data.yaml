source: data.cu
kernel: gather
tune:
  flaw: range(0, 6)
block: 64
grid: 1
args:
  - view:
      - tag: char = 7
      - from: in int[64]
      - map:
          - offset: short = -300
          - factor: double = 2 + (flaw == 1)
      - to: out int[64]
      - count: int = 64 - (flaw == 2)
  - optional: null
symbols:
  - weights: in int[4] = randint(1, 1000)
  - settings::bias: int = 20 + (flaw == 3)
  - shift: long long = (5 + (flaw == 4)) << 32
  - echoes: out int[64]
  - visits: inout int[1] = 100 + (flaw == 5)
verify:
  expect:
    - to[i] == 2 * from[i] - 293
    - echoes[i] == weights[(i + (flaw == 6)) % 4] + 25
    - visits[0] == 164
