description: Few threads, each following a chain of pointers
source: limits.cu
kernel: chase
problem: {n: 1 << 25, chains: 2048}
tune: {block_x: [32, 64, 128]}
cover: chains
args:
  - next: in int[n] = randint(0, n - 1)
  - ends: out int[chains]
  - hops: int = 256
default: {block_x: 64}
bytes: chains * 256 * sizeof(int)
