/* The one table of options, which drives parsing and help. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/text.h"
#include "tuner/cli/command.h"
#include "tuner/cli/output.h"

typedef AT_ARRAY(const char *) at_words;

/* A choice counts from 1 in the order of the option's choices; 0 means that it was not given. */
enum { AT_NOT_CHOSEN, AT_CACHE_COLD, AT_CACHE_WARM };

/* The first choice is the default. */
static inline size_t at_choice_index(int choice)
{
    return choice == AT_NOT_CHOSEN ? 0 : (size_t)choice - 1;
}

/* What a command line says. Its texts point into argv. */
struct at_options {
    at_words operands;
    bool help;
    bool version;

    at_words sets;
    at_words include_dirs;
    at_words defines;
    at_words flags;
    int compiler;
    const char *arch;

    int64_t device;
    const char *devices; /* the text of --device; NULL when not given */
    const char *shard;
    const char *replay;
    int cache;
    int counters;
    double timeout_s;

    double margin_percent; /* 0 when not given */
    int strategy;
    int64_t budget;
    double time_limit_s;
    int64_t seed; /* negative when not given */

    bool all_rows;
    AT_ARRAY(at_output) reports; /* those asked for, each once */
    const char *header;
    const char *record;
    const char *depfile;

    const char *results;
    bool fresh;
    bool allow_stale;
    bool require;

    bool tune;
    const char *kernel_pattern;
    int64_t launch;
    int64_t top;
    int64_t max_mib;
    const char *capture_directory;
};

typedef enum {
    AT_OPTION_SWITCH, /* bool */
    AT_OPTION_TEXT,   /* const char * */
    AT_OPTION_LIST,   /* at_words: repeatable */
    AT_OPTION_REPORT, /* a path, which joins `reports` with `render` */
    AT_OPTION_WHOLE,  /* int64_t from `lowest` to `highest` */
    AT_OPTION_DEVICE, /* the same; for tune, also several, which are left in `devices` */
    AT_OPTION_REAL,   /* double from `lowest` to `highest` */
    AT_OPTION_CHOICE  /* int */
} at_option_kind;

typedef struct {
    const char *name; /* with its dashes */
    const char *value_name;
    at_option_kind kind;
    unsigned commands; /* the AT_COMMAND_ bits of those that take it */
    size_t offset;     /* of its field in at_options */
    const char *help;
    const char *section;    /* starts a section of the help, or NULL */
    const char *short_name; /* "-I", or NULL */
    double lowest;
    double highest;
    const char *(*choice)(size_t index); /* NULL past the last */
    char *(*render)(const at_result *result);
} at_option;

/* Is this value of --device, which may be NULL, a list or "all"? */
bool at_names_several_devices(const char *devices);

/* The report that this option asked for, or one without a path. */
at_output at_options_report(const at_options *options, const char *name);

/* Ends with a NULL name. */
extern const at_option at_option_table[];

/* "cold|warm", with that separator. The caller frees the text. */
char *at_option_choices(const at_option *option, const char *separator);

/* Parses the NULL-terminated `arguments`. The caller frees the options, even on failure. */
at_status at_options_parse(const at_command *command, char *const *arguments, at_options *options,
                           at_error *error);
void at_options_free(at_options *options);
