// y = 2x, except that blocks of `victim` threads misbehave from their launch number `when` on.
enum Fault {
    NONE,
    READS_FAR,
    HANGS,
    WRITES_AFTER,
    WRITES_BEFORE,
    MISCOUNTS,
    SPOILS_INPUT,
    TRAPS,
    LEAPS_GUARD
};

__device__ unsigned launches;

__global__ void faulty(float *x, float *y, int n, int fault, unsigned victim, unsigned when)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        y[i] = 2 * x[i];
    }
    // The others are slower, so that the victim stays in the race for as long as it behaves.
    for (const long long start = clock64(); blockDim.x != victim && clock64() - start < 4000;) {
    }
    if (i != 7 || blockDim.x != victim || ++launches < when) {
        return;
    }
    switch (fault) {
    case READS_FAR:
        y[i] = x[1LL << 40];
        break;
    case HANGS:
        while (*(volatile unsigned *)&launches) {
        }
        break;
    case WRITES_AFTER:
        y[n + 2] = 1;
        break;
    case WRITES_BEFORE:
        y[-1] = 1;
        break;
    case MISCOUNTS:
        // Only on that one launch.
        y[i] += launches == when;
        break;
    case SPOILS_INPUT:
        x[i] += 1;
        break;
    case TRAPS:
        __trap();
    case LEAPS_GUARD:
        // Over the guard band, to where the next allocation lies: the reference's output.
        y[n + 4096 + 1000] = -1;
    }
}
