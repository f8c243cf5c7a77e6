source: launches.cu
kernel: number_cells
problem: {nx: 37, ny: 11, nz: 9, words: 15 * 1024}
tune:
  depth: [2, 4]
  flaw: range(0, 3)
block: 8, 4, depth
cover: nx, ny, nz - (flaw == 1)
args:
  - cells: out int[nx * ny * nz]
  - nx: int = nx
  - ny: int = ny
  - nz: int = nz
then:
  - kernel: reverse_in_shared
    block: 256
    grid: 1
    shared: words * sizeof(int)
    args:
      - x: in int[words] = iota
      - y: out int[words]
      - n: int = words - (flaw == 2)
  - kernel: count_everyone
    when: flaw != 3
    cooperative: true
    block: 64
    grid: gpu.sms
    args:
      - arrivals: scratch int[1] = zeros
      - seen: out int[64 * gpu.sms]
verify:
  expect:
    - cells[i] == i
    - y[i] == words - 1 - i
    - seen[i] == 64 * gpu.sms
