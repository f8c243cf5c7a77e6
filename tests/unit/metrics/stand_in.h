/* Builds a stand-in for one of NVIDIA's libraries from a source in this directory. */
#pragma once

/* Writes the library `name` into `directory`. Returns its path, which the caller frees. */
char *at_stand_in_build(const char *source, const char *directory, const char *name);
