/* What can be asked of a loaded spec: its space, its conditions and its further sizes. */
#include "tuner/spec/spec.h"

#include <stdlib.h>
#include <string.h>

#include "tuner/spec/built_in.h"
#include "tuner/spec/recipe.h"

void at_spec_free(at_spec *spec)
{
    if (spec) {
        at_arena_free(&spec->arena);
        free(spec);
    }
}

at_strings at_spec_built_ins(void)
{
    at_strings names = {0};
    for (const at_embedded_file *file = at_built_in_files; file->name; file++) {
        if (at_ends_with(file->name, ".yaml")) {
            at_strings_add_once(&names, "%.*s", (int)(strlen(file->name) - strlen(".yaml")),
                                file->name);
        }
    }
    return names;
}

at_status at_spec_space(const at_spec *spec, const at_value *sizes, const at_gpu *gpu,
                        at_space **space, at_error *error)
{
    const at_recipe *recipe = spec->recipe;
    at_arena arena = {0};
    const at_status status =
        at_space_create(spec->parameters, spec->parameter_count, recipe->conditions,
                        recipe->condition_count, at_recipe_slots(&arena, spec, sizes, NULL, gpu),
                        recipe->scope.name_count, spec->size_count, space, error);
    at_arena_free(&arena);
    return status;
}

at_status at_spec_requires(const at_spec *spec, const at_value *sizes, const at_value *params,
                           const at_gpu *gpu, const char **broken, at_error *error)
{
    at_arena arena = {0};
    const at_value *slots = at_recipe_slots(&arena, spec, sizes, params, gpu);
    at_status status = AT_OK;
    *broken = NULL;
    for (size_t i = 0; status == AT_OK && !*broken && i < spec->recipe->require_count; i++) {
        bool holds = true;
        status = at_expr_holds(spec->recipe->conditions[i], slots, &holds, error);
        if (status == AT_OK && !holds) {
            *broken = at_expr_text(spec->recipe->conditions[i]);
        }
    }
    at_arena_free(&arena);
    return status;
}

size_t at_spec_also_at(at_arena *arena, const at_spec *spec, const at_value *sizes,
                       const at_value *const **others)
{
    const at_recipe *recipe = spec->recipe;
    const at_value **rows = at_arena_allocate(arena, recipe->also_at_count, sizeof *rows);
    for (size_t i = 0; i < recipe->also_at_count; i++) {
        at_value *row = at_arena_copy(arena, sizes, spec->size_count, sizeof *row);
        for (size_t size = 0; size < spec->size_count; size++) {
            if (recipe->also_at[i].given[size]) {
                row[size] = recipe->also_at[i].values[size];
            }
        }
        rows[i] = row;
    }
    *others = rows;
    return recipe->also_at_count;
}
