/* The spec that a command line names, with the command line's changes. */
#include "tuner/cli/target.h"

#include "tuner/spec/recipe.h"

static at_overrides overrides_of(at_arena *arena, const at_options *options)
{
    const at_words *defines = &options->defines;
    const size_t flag_count = defines->count + options->flags.count;
    const char **flags = at_arena_allocate(arena, flag_count, sizeof *flags);
    for (size_t i = 0; i < flag_count; i++) {
        flags[i] = i < defines->count ? at_arena_format(arena, "-D%s", defines->items[i])
                                      : options->flags.items[i - defines->count];
    }
    return (at_overrides){.sets = options->sets.items,
                          .set_count = options->sets.count,
                          .include_dirs = options->include_dirs.items,
                          .include_dir_count = options->include_dirs.count,
                          .flags = flags,
                          .flag_count = flag_count,
                          .compiler = (at_compiler_kind)at_choice_index(options->compiler)};
}

at_status at_target_load(const at_options *options, at_spec **spec, at_error *error)
{
    at_arena arena = {0};
    const at_overrides overrides = overrides_of(&arena, options);
    const at_status status = at_spec_load(options->operands.items[0], &overrides, spec, error);
    at_arena_free(&arena);
    return status;
}

void at_input_files(const at_options *options, const at_spec *spec, at_strings *files)
{
    if (options->replay) {
        at_strings_add_once(files, "%s", options->replay);
    }
    if (spec && !spec->built_in) {
        at_strings_add_once(files, "%s", spec->path);
        at_strings_add_once(files, "%s", spec->recipe->unit.source_path);
    }
}
