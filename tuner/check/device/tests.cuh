// Runs a test over every index, and keeps the first failure with its values.
#pragma once

#include "elements.cuh"

// What one thread notices while it evaluates a test.
struct at_probe {
    double rtol;
    double atol;
    unsigned seen;
    at_number got;
    at_number want;
    double count;
    double sum;
    double absolute_sum;
    double square_sum;
};

AT_DEVICE bool at_is_finite(double value)
{
    return value - value == 0;
}

AT_DEVICE bool at_reals_agree(at_probe &probe, double got, double want)
{
    if (!(probe.seen & AT_SEEN_OUTSIDE)) {
        probe.seen |= AT_SEEN_VALUES | AT_SEEN_REALS;
        probe.got.real = got;
        probe.want.real = want;
    }
    if (!at_is_finite(want)) {
        return got == want;
    }
    probe.count += 1;
    probe.sum += want;
    probe.absolute_sum += fabs(want);
    probe.square_sum += want * want;
    return fabs(got - want) <= probe.atol + probe.rtol * fabs(want);
}

AT_DEVICE bool at_integers_agree(at_probe &probe, long long got, long long want)
{
    if (!(probe.seen & AT_SEEN_OUTSIDE)) {
        probe.seen = (probe.seen | AT_SEEN_VALUES) & ~AT_SEEN_REALS;
        probe.got.integer = got;
        probe.want.integer = want;
    }
    return got == want;
}

// Poison in a narrow integer is as likely to be a true result, so it is not remarked on.
AT_DEVICE void at_notice_output(at_probe &probe, at_u64 bits, int scalar)
{
    const bool real = AT_SCALAR_IS_REAL(scalar);
    if (bits == at_poison_bits(at_size_of(scalar)) && (real || at_size_of(scalar) >= 4)) {
        probe.seen |= AT_SEEN_UNWRITTEN;
    }
    if (real && at_real_of(bits, scalar) != at_real_of(bits, scalar)) {
        probe.seen |= AT_SEEN_NAN;
    }
}

template <class T> AT_DEVICE T at_warp_total(T value)
{
    for (int offset = 16; offset > 0; offset /= 2) {
        value += __shfl_down_sync(0xFFFFFFFF, value, offset);
    }
    return value;
}

// Every thread of the block must call this.
template <class T> AT_DEVICE void at_add_to(T *total, T value)
{
    __shared__ T warps[AT_CHECK_THREADS / 32];
    value = at_warp_total(value);
    __syncthreads();
    if (threadIdx.x % 32 == 0) {
        warps[threadIdx.x / 32] = value;
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        for (int warp = 1; warp < AT_CHECK_THREADS / 32; warp++) {
            value += warps[warp];
        }
        atomicAdd(total, value);
    }
}

AT_DEVICE bool at_has_passed_before(const at_test &test)
{
    return test.has_passed && test.findings->output_digest == test.passed_digest;
}

// `holds(probe, i)` says whether index i is right. NaN and reads outside a buffer never pass.
template <class Holds> AT_DEVICE void at_run_test(const at_test &test, Holds holds)
{
    if (at_has_passed_before(test)) {
        return;
    }
    at_test_findings &findings = test.findings->tests[test.index];
    at_probe probe = {test.rtol, test.atol};
    at_u64 failures = 0;
    AT_FOR_EACH (i, test.count) {
        probe.seen = 0;
        const bool right = holds(probe, (long long)i);
        if ((!right || probe.seen & (AT_SEEN_NAN | AT_SEEN_OUTSIDE)) && failures++ == 0) {
            atomicMax(&findings.first_failure_complement, ~i);
        }
    }
    __threadfence();
    at_add_to(&findings.failures, failures);
    at_add_to(&findings.count, probe.count);
    at_add_to(&findings.sum, probe.sum);
    at_add_to(&findings.absolute_sum, probe.absolute_sum);
    at_add_to(&findings.square_sum, probe.square_sum);

    // The last block to finish knows the first failure, and evaluates it again for its values.
    if (threadIdx.x == 0 && atomicAdd(&findings.blocks_done, 1) == gridDim.x - 1) {
        const at_u64 complement = atomicMax(&findings.first_failure_complement, 0);
        if (complement != 0) {
            probe.seen = 0;
            holds(probe, (long long)~complement);
            findings.seen = probe.seen;
            findings.got = probe.got;
            findings.want = probe.want;
        }
    }
}
