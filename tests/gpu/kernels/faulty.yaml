source: faulty.cu
kernel: faulty
problem: {n: 100000, fault: 0, victim: 256, when: 1}
tune:
  threads: [192, 224, 256, 288, 320]
block: threads
cover: n
args:
  - x: in float[n]
  - y: out float[n]
  - n: int = n
  - fault: int = fault
  - victim: unsigned = victim
  - when: unsigned = when
default: {threads: 320}
verify:
  expect: y[i] == 2 * x[i]
