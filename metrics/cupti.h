/* CUPTI's range profiler, loaded on demand, and what its errors mean to a user. */
#pragma once

#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

#include "base/error.h"

#define AT_CUPTI_FUNCTIONS(X)                       \
    X(cuptiDeviceGetChipName)                       \
    X(cuptiGetResultString)                         \
    X(cuptiProfilerGetCounterAvailability)          \
    X(cuptiProfilerHostConfigAddMetrics)            \
    X(cuptiProfilerHostDeinitialize)                \
    X(cuptiProfilerHostEvaluateToGpuValues)         \
    X(cuptiProfilerHostGetConfigImage)              \
    X(cuptiProfilerHostGetConfigImageSize)          \
    X(cuptiProfilerHostInitialize)                  \
    X(cuptiProfilerInitialize)                      \
    X(cuptiRangeProfilerCounterDataImageInitialize) \
    X(cuptiRangeProfilerDecodeData)                 \
    X(cuptiRangeProfilerDisable)                    \
    X(cuptiRangeProfilerEnable)                     \
    X(cuptiRangeProfilerGetCounterDataInfo)         \
    X(cuptiRangeProfilerGetCounterDataSize)         \
    X(cuptiRangeProfilerSetConfig)                  \
    X(cuptiRangeProfilerStart)                      \
    X(cuptiRangeProfilerStop)

typedef struct {
#define AT_MEMBER(name) __typeof__(name) *(name);
    AT_CUPTI_FUNCTIONS(AT_MEMBER)
#undef AT_MEMBER
} at_cupti;

/* Both fail with AT_NO_RESULT, giving the cause and the way out. */
at_status at_cupti_load(at_cupti *cupti, at_error *error);
at_status at_cupti_status(const at_cupti *cupti, CUptiResult result, const char *function,
                          at_error *error);

#define AT_CUPTI_CALL(cupti, function, parameters, error) \
    at_cupti_status(cupti, (cupti)->function(parameters), #function, error)
