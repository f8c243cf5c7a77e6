source: names.cu
kernel: c_linkage
tune:
  T: [half, double]
  value: [2, 3]
  flaw: [0, 1]
block: 1
grid: 1
args:
  - slots: out int[5]
  - first: int = 10 + flaw
then:
  - kernel: cpp_linkage
  - kernel: outer::inner::cpp_linkage
  - kernel: file_local
  - kernel: anonymous
  - kernel: templated<T, value * 2, (value > 2)>
    args:
      - typed: out T[1]
verify:
  expect:
    - slots[i] == 10 + i
    - "typed[0] == (value == 2 ? 4 : -6)"
