/* Builds stand-ins with nvcc, which knows where the toolkit keeps its headers. */
#include "tests/unit/metrics/stand_in.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/process.h"
#include "base/toolkit.h"
#include "tests/unit/support.h"

static bool never(void *context)
{
    (void)context;
    return false;
}

char *at_stand_in_build(const char *source, const char *directory, const char *name)
{
    static const char script[] =
        "\"$0/bin/nvcc\" -x c++ -shared -cudart none -Xcompiler -fPIC -Xlinker -soname=\"$3\" "
        "-I\"$0/extras/CUPTI/include\" \"$1\" -o \"$2/$3\" -ldl";
    at_strings roots = at_toolkit_roots();
    char *path = at_path_join(AT_SOURCE_DIR "/tests/unit/metrics", source);
    const at_process process = {
        .arguments =
            (const char *[]){"/bin/sh", "-c", script, roots.items[0], path, directory, name, NULL},
        .should_stop = never};
    at_process_result result;
    at_error error;
    assert_ok(at_process_run(&process, &result, &error), &error);
    if (result.code != 0) {
        fail_msg("%s", result.errors.data);
    }
    free(result.output.data);
    free(result.errors.data);
    free(path);
    at_strings_free(&roots);
    return at_path_join(directory, name);
}
