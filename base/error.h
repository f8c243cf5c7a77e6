/* How a function says that it failed: a status, and a message for the user. */
#pragma once

#define AT_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

typedef enum {
    AT_OK,
    AT_NO_RESULT,  /* no usable configuration, or a verification failed */
    AT_BAD_INPUT,  /* a wrong call or a bad input file */
    AT_NO_GPU,     /* no usable GPU */
    AT_SYSTEM,     /* the operating system refused: a full disk, a missing permission */
    AT_INTERRUPTED /* the user asked to stop */
} at_status;

/* A position in a file. Lines and columns count from 1; 0 means unknown. */
typedef struct {
    const char *file;
    int line;
    int column;
} at_place;

typedef struct {
    char place[1024];   /* "file:line:column", or empty */
    char message[8192]; /* the cause and the way out, without a final newline */
} at_error;

/* The arguments may point into `error` itself, so a caller can add to a callee's message. */
void at_error_set(at_error *error, at_place place, const char *format, ...) AT_PRINTF(3);

/* Both fill in `error` and give the status to return. */
#define at_fail(error, status, ...) (at_error_set(error, (at_place){0}, __VA_ARGS__), (status))
#define at_fail_at(error, place, ...) (at_error_set(error, place, __VA_ARGS__), AT_BAD_INPUT)

/* Returns early on failure. Only for functions that have nothing to clean up. */
#define AT_TRY(call)                           \
    do {                                       \
        const at_status tried_status = (call); \
        if (tried_status != AT_OK) {           \
            return tried_status;               \
        }                                      \
    } while (0)
