source: steps.cu
kernel: block_sums
problem: {n: 10007}
tune:
  method: [atomic, two_pass]
  threads: [256, 32, 128]
  flaw: [0, 1]
block: threads
cover: n
args:
  - x: in int[n]
  - partials: out int[grid.x]
  - total: out int[1]
  - n: int = n
  - add_to_total: bool = method == atomic
then:
  - kernel: finish
    when: (method == two_pass) != flaw
    block: 1
    grid: 1
    args:
      - partials
      - total
      - count: int = grid.x
zero: [total]
verify:
  expect:
    - sum(partials) == sum(x)
    - total[0] == sum(x)
