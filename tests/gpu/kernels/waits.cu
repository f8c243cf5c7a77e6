// Takes a known time.
__global__ void waits(int *done, long long time_us)
{
    unsigned long long start_ns = 0;
    unsigned long long now_ns = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start_ns));
    do {
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now_ns));
    } while (now_ns - start_ns < time_us * 1000);
    *done = 1;
}
