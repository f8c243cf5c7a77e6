"""A few of CuPy's own kernels, checked against NumPy."""

import cupy
import numpy

values = numpy.random.default_rng(1).random((512, 512), dtype=numpy.float32)


def compute(x):
    return (x * 2 + x.T).sum(axis=0)


numpy.testing.assert_allclose(compute(cupy.asarray(values)).get(), compute(values), rtol=1e-4)
print("cupy: correct")
