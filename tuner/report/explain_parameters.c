/* Says which parameters mattered and which did not. */
#include <stdlib.h>

#include "tuner/report/explain_parts.h"

typedef struct {
    size_t parameter;
    at_importance importance;
} ranked;

static int by_falling_swing(const void *left, const void *right)
{
    const ranked *a = left;
    const ranked *b = right;
    if (a->importance.swing != b->importance.swing) {
        return a->importance.swing < b->importance.swing ? 1 : -1;
    }
    return (a->parameter > b->parameter) - (a->parameter < b->parameter);
}

/* "block_x (92%) and block_y (14%)", or NULL when no parameter has that effect. */
static const char *those_with(at_explainer *self, const ranked *all, at_effect effect)
{
    const at_result *result = self->result;
    const char **items =
        at_arena_allocate(&self->page.scratch, result->parameter_count, sizeof *items);
    size_t count = 0;
    for (size_t i = 0; i < result->parameter_count; i++) {
        if (all[i].importance.effect == effect) {
            items[count++] = at_phrase(self, "%s (%s%s)", result->parameter_names[all[i].parameter],
                                       at_percent(self, all[i].importance.swing),
                                       all[i].importance.alone ? "" : " between medians");
        }
    }
    return count > 0 ? at_listing(self, items, count) : NULL;
}

void at_explain_parameters(at_explainer *self)
{
    static const struct {
        at_effect effect;
        const char *finding;
        const char *lead;
    } kinds[] = {{AT_EFFECT_SHOWN, "mattered", "What mattered"},
                 {AT_EFFECT_NONE, "did_not_matter", "What did not matter"},
                 {AT_EFFECT_IN_NOISE, "in_noise", "What cannot be told from noise"}};
    const size_t count = self->result->parameter_count;
    ranked *all = at_arena_allocate(&self->page.scratch, count, sizeof *all);
    for (size_t i = 0; i < count; i++) {
        all[i] = (ranked){i, at_parameter_importance(self->result, self->size, i)};
    }
    qsort(all, count, sizeof *all, by_falling_swing);
    const char *key = ", by how much longer the slowest value takes than the fastest";
    for (size_t i = 0; i < AT_COUNT(kinds); i++) {
        const char *names = those_with(self, all, kinds[i].effect);
        if (names) {
            at_say(self, kinds[i].finding, "%s%s: %s.", kinds[i].lead, key, names);
            key = "";
        }
    }
}
