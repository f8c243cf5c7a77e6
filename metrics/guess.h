/* An early guess at the GPU's architecture, for compiling while the driver starts. */
#pragma once

/* Starts the CUDA driver in the background and meanwhile asks NVML, which starts several times
 * sooner, about its first GPU. That need not be the one that CUDA numbers 0. Leaves both numbers
 * alone if NVML has no answer by the time that the driver is up. */
void at_guess_architecture(int *major, int *minor);
