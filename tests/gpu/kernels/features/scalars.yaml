source: types.cu
kernel: integers
tune:
  flaw: range(0, 6)
block: 9
grid: 1
args:
  - whole: out int64_t[9]
  - a: bool = true
  - b: int8_t = -128 + (flaw == 1)
  - c: uint8_t = 255
  - d: int16_t = -32768
  - e: uint16_t = 65535
  - f: int = -2147483648
  - g: unsigned = 4294967295
  - h: int64_t = -9007199254740993 + (flaw == 2)
  - j: uint64_t = 9223372036854775807
then:
  - kernel: reals
    block: 4
    grid: 1
    args:
      - real: out double[4]
      - p: half = 1 + (1 + (flaw == 3)) / 1024.0
      - q: bf16 = -65536 - 512 * (1 + (flaw == 4))
      - r: float = 0.1
      - s: double = 0.1
  - kernel: vectors
    block: 13
    grid: 1
    args:
      - lanes: out double[13]
      - t: uchar3 = 1, 2, 3
      - u: float4 = 4, 5, 6, 7 + (flaw == 5)
      - v: half2 = 8, 9
      - w: int2 = 10, 11
      - z: double2 = 12, 13
  - kernel: rotate
    block: 64 - (flaw == 6)
    grid: 1
    args:
      - x: in float4[64] = normal(0, 1)
      - y: out float4[64]
verify:
  expect:
    - whole[0] == 1 and whole[1] == -128 and whole[2] == 255
    - whole[3] == -32768 and whole[4] == 65535
    - whole[5] == -2147483648 and whole[6] == 4294967295
    - whole[7] == -9007199254740993 and whole[8] == 9223372036854775807
    - real[0] == 1.0009765625 and real[1] == -66048 and real[2] == 0.1f and real[3] == 0.1
    - lanes[i] == i + 1
    - y[i] == x[i / 4 * 4 + (i + 1) % 4]
  rtol: 0
