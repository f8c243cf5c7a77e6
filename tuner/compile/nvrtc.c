/* Compiles a job with NVRTC, which is loaded on demand. */
#include <dlfcn.h>
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"
#include "base/toolkit.h"
#include "tuner/compile/job.h"
#include "tuner/compile/wrapper.h"

enum { FIRST_ARCH_OF_CUDA_13 = 75, FIRST_VERSION_WITH_CACHE = 1209 };

#define FUNCTIONS(X)          \
    X(nvrtcVersion)           \
    X(nvrtcGetErrorString)    \
    X(nvrtcCreateProgram)     \
    X(nvrtcDestroyProgram)    \
    X(nvrtcAddNameExpression) \
    X(nvrtcCompileProgram)    \
    X(nvrtcGetProgramLogSize) \
    X(nvrtcGetProgramLog)     \
    X(nvrtcGetCUBINSize)      \
    X(nvrtcGetCUBIN)          \
    X(nvrtcGetLoweredName)
#define POINTER(name) __typeof__(name) *(name);
#define ENTRY(name) {#name, offsetof(library, name)},

typedef struct {
    FUNCTIONS(POINTER)
    int version;             /* 1300 for 13.0 */
    const char *include_dir; /* the toolkit's, or NULL */
} library;

typedef AT_ARRAY(const char *) texts;

static const char *existing(at_arena *arena, const char *directory, const char *name)
{
    const char *path = at_arena_format(arena, "%s/%s", directory, name);
    return at_file_exists(path) ? path : NULL;
}

/* The preferred toolkit decides between the major versions, unless only 12 knows the GPU. */
static bool prefers_12(at_job *job, const at_strings *roots)
{
    static const char *const names[] = {"lib64/libnvrtc.so.13", "lib/libnvrtc.so.13",
                                        "lib64/libnvrtc.so.12", "lib/libnvrtc.so.12"};
    if (at_arch_number(&job->unit) < FIRST_ARCH_OF_CUDA_13) {
        return true;
    }
    for (size_t i = 0; i < roots->count; i++) {
        for (size_t j = 0; j < AT_COUNT(names); j++) {
            if (existing(&job->arena, roots->items[i], names[j])) {
                return at_ends_with(names[j], "12");
            }
        }
    }
    return false;
}

/* Notes the library's version and file, and finds the headers that belong to it. */
static void describe(at_job *job, const at_strings *roots, library *nvrtc)
{
    int major = 0;
    int minor = 0;
    nvrtc->nvrtcVersion(&major, &minor);
    nvrtc->version = major * 100 + minor;
    job->product.compiler = at_arena_format(&job->arena, "NVRTC %d.%d", major, minor);

    void *address = NULL;
    memcpy(&address, &nvrtc->nvrtcVersion, sizeof address);
    Dl_info info = {.dli_fname = ""};
    dladdr(address, &info);
    at_strings_add_once(&job->other_files, "%s", info.dli_fname);
    char *directory = at_path_directory(info.dli_fname);
    /* NVRTC asks the loader for this by name, and the loader may not know the directory. */
    dlopen(at_arena_format(&job->arena, "%s/libnvrtc-builtins.so.%d.%d", directory, major, minor),
           RTLD_LAZY);

    for (size_t i = 0; i <= roots->count && !nvrtc->include_dir; i++) {
        const char *candidate = i == 0 ? existing(&job->arena, directory, "../include")
                                       : existing(&job->arena, roots->items[i - 1], "include");
        if (candidate && existing(&job->arena, candidate, "cuda_fp16.h")) {
            char *real = realpath(candidate, NULL);
            nvrtc->include_dir = at_arena_text(&job->arena, real);
            free(real);
        }
    }
    free(directory);
}

static at_status load(at_job *job, library *nvrtc, at_error *error)
{
    static const at_library_function functions[] = {FUNCTIONS(ENTRY)};
    static const char *const names[] = {"libnvrtc.so.13", "libnvrtc.so.12"};
    at_strings roots = at_toolkit_roots();
    const size_t first = prefers_12(job, &roots);
    at_status status = at_toolkit_load(names[first], functions, AT_COUNT(functions), nvrtc, error);
    if (status != AT_OK) {
        status = at_toolkit_load(names[1 - first], functions, AT_COUNT(functions), nvrtc, error);
    }
    if (status == AT_OK) {
        describe(job, &roots, nvrtc);
    } else {
        status = at_fail(error, AT_SYSTEM,
                         "NVRTC 12 or 13 was not found (%s); install the CUDA toolkit, or set "
                         "CUDA_HOME to it",
                         error->message);
    }
    at_strings_free(&roots);
    return status;
}

/* NVRTC rejects a byte-order mark, so such files are served from memory without it. It finds those
 * only by the spelling in the #include, and their neighbours only if that spelling is absolute. */
static void list_headers(at_job *job, texts *names, texts *contents)
{
    for (const at_embedded_file *header = job->unit.headers; header->name; header++) {
        AT_APPEND(*names, header->name);
        AT_APPEND(*contents, header->data);
    }
    for (size_t i = 0; i < job->sources.files.count; i++) {
        const at_source_file *file = &job->sources.files.items[i];
        if (!file->had_byte_order_mark) {
            continue;
        }
        AT_APPEND(*names, file->path);
        AT_APPEND(*contents, file->text);
        for (size_t j = 0; j < job->sources.directives.count; j++) {
            const at_directive *include = &job->sources.directives.items[j];
            bool is_listed = include->reaches != file->path;
            for (size_t k = 0; k < names->count && !is_listed; k++) {
                is_listed = strcmp(names->items[k], include->name) == 0;
            }
            if (!is_listed) {
                AT_APPEND(*names, include->name);
                AT_APPEND(*contents, at_arena_format(&job->arena, "#include \"%s\"\n", file->path));
            }
        }
    }
}

static texts list_options(at_job *job, const library *nvrtc)
{
    const at_flags *given = &job->flags;
    texts options = {0};
    for (size_t i = 0; i < given->others.count; i++) {
        /* On its own, -O is nvcc's flag for host code. */
        const bool is_value = i > 0 && at_starts_with(given->others.items[i - 1], "-X");
        if (is_value || !at_starts_with(given->others.items[i], "-O") ||
            strlen(given->others.items[i]) != strlen("-O3")) {
            AT_APPEND(options, given->others.items[i]);
        }
    }
    for (size_t i = 0; i < given->macros.count; i++) {
        AT_APPEND(options, given->macros.items[i]);
    }
    for (size_t i = 0; i < given->include_dirs.count; i++) {
        AT_APPEND(options, at_arena_format(&job->arena, "-I%s", given->include_dirs.items[i]));
    }
    if (nvrtc->include_dir) {
        AT_APPEND(options, at_arena_format(&job->arena, "-I%s", nvrtc->include_dir));
        AT_APPEND(options, at_arena_format(&job->arena, "-I%s/cccl", nvrtc->include_dir));
    }
    if (nvrtc->version >= FIRST_VERSION_WITH_CACHE) {
        /* Its own cache would start the driver, which takes longer than a small compilation. */
        AT_APPEND(options, "--no-cache");
    }
    /* Makes the front end list each file that it opens on standard error. */
    AT_APPEND(options, "-Xcudafe=-H");
    return options;
}

static void note_files(at_job *job, const library *nvrtc, char *listing)
{
    while (listing) {
        const char *path = at_skip_space(strsep(&listing, "\n"));
        if (path[0] == '/') {
            at_job_note_file(job, path, nvrtc->include_dir);
        }
    }
}

static nvrtcResult run(at_job *job, const library *nvrtc, nvrtcProgram program)
{
    texts options = list_options(job, nvrtc);
    const nvrtcResult result =
        nvrtc->nvrtcCompileProgram(program, (int)options.count, options.items);
    free(options.items);

    /* The pool makes standard error a file in memory, so it can be read back. */
    at_text listing = {0};
    fflush(stderr);
    at_descriptor_read(STDERR_FILENO, &listing);
    note_files(job, nvrtc, listing.data);
    free(listing.data);

    size_t size_bytes = 0;
    nvrtc->nvrtcGetProgramLogSize(program, &size_bytes);
    char *log = at_arena_allocate(&job->arena, size_bytes + 1, 1);
    nvrtc->nvrtcGetProgramLog(program, log);
    at_text_add(&job->log, log);
    return result;
}

static const char *expression_of(at_job *job, size_t index)
{
    const at_unit *unit = &job->unit;
    return at_arena_format(&job->arena, "(" AT_WRAPPER_TYPE ")&%s", index,
                           index < unit->kernel_count ? unit->kernels[index]
                                                      : unit->symbols[index - unit->kernel_count]);
}

static nvrtcResult build(at_job *job, const library *nvrtc, nvrtcProgram program)
{
    const size_t count = job->unit.kernel_count + job->unit.symbol_count;
    for (size_t i = 0; i < count; i++) {
        nvrtc->nvrtcAddNameExpression(program, expression_of(job, i));
    }
    const nvrtcResult result = run(job, nvrtc, program);
    if (result != NVRTC_SUCCESS) {
        return result;
    }
    const char **names = at_arena_allocate(&job->arena, count, sizeof *names);
    for (size_t i = 0; i < count; i++) {
        const char *name = "";
        nvrtc->nvrtcGetLoweredName(program, expression_of(job, i), &name);
        names[i] = at_arena_text(&job->arena, name);
    }
    job->product.lowered_names = names;
    job->product.lowered_name_count = count;
    nvrtc->nvrtcGetCUBINSize(program, &job->product.cubin_size_bytes);
    char *cubin = at_arena_allocate(&job->arena, job->product.cubin_size_bytes, 1);
    job->product.cubin = cubin;
    return nvrtc->nvrtcGetCUBIN(program, cubin);
}

at_status at_nvrtc_compile(at_job *job, at_error *error)
{
    library nvrtc = {0};
    AT_TRY(load(job, &nvrtc, error));

    texts names = {0};
    texts contents = {0};
    list_headers(job, &names, &contents);
    nvrtcProgram program = NULL;
    nvrtcResult result = nvrtc.nvrtcCreateProgram(&program, job->wrapper, "autotune.cu",
                                                  (int)names.count, contents.items, names.items);
    if (result == NVRTC_SUCCESS) {
        result = build(job, &nvrtc, program);
        nvrtc.nvrtcDestroyProgram(&program);
    }
    free(names.items);
    free(contents.items);

    const char *log = at_squeeze(&job->arena, job->log.data, job->log.data + job->log.length);
    if (result == NVRTC_ERROR_INVALID_OPTION) {
        job->product.repeatable = true;
        return at_fail(error, AT_BAD_INPUT,
                       "%s refuses its options (%s); check 'flags' and 'arch', or use nvcc",
                       job->product.compiler, log);
    }
    if (result != NVRTC_SUCCESS && result != NVRTC_ERROR_COMPILATION) {
        return at_fail(error, AT_NO_RESULT, "%s failed with %s\n%s", job->product.compiler,
                       nvrtc.nvrtcGetErrorString(result), log);
    }
    job->product.repeatable = true;
    return AT_OK;
}
