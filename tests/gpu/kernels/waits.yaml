source: waits.cu
kernel: waits
problem: {base_us: 1000}
tune:
  percent: [150, 100, 110, 120, 200]
block: 1
grid: 1
args:
  - done: out int[1]
  - time_us: long long = base_us * percent / 100
default: {percent: 150}
verify:
  expect: done[0] == 1
