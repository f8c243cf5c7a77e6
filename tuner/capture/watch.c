/* Runs a program with the library injected. */
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/embedded.h"
#include "base/file.h"
#include "tuner/capture/capture.h"

#define INJECTION_VARIABLE "CUDA_INJECTION64_PATH"

enum { SIGNAL_STATUS = 128 };

extern const at_embedded_file at_capture_files[];

static at_strings make_environment(const at_capture_request *request, const char *staging,
                                   int library)
{
    at_strings variables = {0};
    for (char **variable = environ; *variable; variable++) {
        if (!at_starts_with(*variable, "AUTOTUNE_CAPTURE_")) {
            AT_APPEND(variables, at_duplicate(*variable));
        }
    }
    AT_APPEND(variables, at_format(INJECTION_VARIABLE "=/proc/%ld/fd/%d", (long)getpid(), library));
    AT_APPEND(variables, at_format(AT_CAPTURE_DIRECTORY "=%s", staging));
    AT_APPEND(variables, at_format(AT_CAPTURE_LAUNCH "=%ju", request->launch));
    AT_APPEND(variables, at_format(AT_CAPTURE_LIMIT "=%ju", request->limit_bytes));
    if (request->pattern) {
        AT_APPEND(variables, at_format(AT_CAPTURE_PATTERN "=%s", request->pattern));
    }
    AT_APPEND(variables, NULL);
    return variables;
}

/* Returns 0 or an errno value. */
static int spawn(pid_t *pid, const char *const *command, char *const *variables)
{
    /* We ignore these, and the program would inherit that. */
    sigset_t ignored;
    sigemptyset(&ignored);
    sigaddset(&ignored, SIGPIPE);
    sigaddset(&ignored, SIGXFSZ);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &ignored);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    const int cause =
        posix_spawnp(pid, command[0], NULL, &attributes, (char *const *)command, variables);
    posix_spawnattr_destroy(&attributes);
    return cause;
}

at_status at_capture_watch(const at_capture_request *request, const char *staging, int *exit_status,
                           at_error *error)
{
    if (getenv(INJECTION_VARIABLE)) {
        return at_fail(error, AT_BAD_INPUT,
                       INJECTION_VARIABLE " is set, so another tool is watching; run without it");
    }
    /* In memory, since the library must load wherever files may not be executed. */
    const int library = memfd_create("autotune-capture", MFD_CLOEXEC);
    if (library < 0 ||
        !at_write_all(library, at_capture_files[0].data, at_capture_files[0].size_bytes)) {
        return at_fail(error, AT_SYSTEM, "cannot prepare the library to inject: %s",
                       strerror(errno));
    }
    at_strings variables = make_environment(request, staging, library);
    pid_t pid = 0;
    const int cause = spawn(&pid, request->command, variables.items);
    int ending = 0;
    while (cause == 0 && waitpid(pid, &ending, 0) < 0 && errno == EINTR) {
    }
    at_strings_free(&variables);
    close(library);
    if (cause != 0) {
        return at_fail(error, AT_BAD_INPUT, "cannot run '%s': %s%s", request->command[0],
                       strerror(cause),
                       strchr(request->command[0], '/') ? "; check its path"
                                                        : "; one in this directory needs ./");
    }
    *exit_status = WIFSIGNALED(ending) ? SIGNAL_STATUS + WTERMSIG(ending) : WEXITSTATUS(ending);
    return AT_OK;
}
