/* Binds one parameter after another. Each condition is tested as soon as its parameters are bound,
 * and by bounds before that. Going breadth first tells what a step will cost before it is taken. */
#include "search/space_enumerate.h"

#include <stdlib.h>

#include "base/interrupt.h"
#include "search/expr_tree.h"

/* Combinations from which a step's cost is estimated; values too few to be worth halving. */
enum { SAMPLE_COUNT = 1000, FEW_VALUES = 12 };

/* A condition, or one operand of its outermost &&. */
typedef struct {
    const at_expr *condition;
    const at_expr_node *node;
    bool complete; /* its parameters are all bound */
} clause;

typedef struct {
    const at_space_request *request;
    AT_ARRAY(clause) clauses;
    at_value *slots;
    at_bounds *bounds; /* of each slot */
    uint64_t *strides;
    bool *bound;
    at_codes codes;             /* the digits of unbound parameters are 0 */
    const at_expr *last_reason; /* the condition that rejected last */
    bool several_reasons;
    bool doubtful; /* a clause could not be evaluated, and its combination was kept */
} enumeration;

/* The binding of one parameter. */
typedef struct {
    size_t index;
    const at_value *values;
    size_t slot;
    bool ascending;
    AT_ARRAY(const clause *) clauses; /* those that use it */
    at_codes kept;
    size_t tests;
    size_t furthest; /* the last of `clauses` that rejected anything */
} step;

void at_code_values(const at_parameter *parameters, size_t count, uint64_t code, at_value *values)
{
    for (size_t i = count; i-- > 0;) {
        values[i] = parameters[i].values[code % parameters[i].value_count];
        code /= parameters[i].value_count;
    }
}

int at_code_compare(const void *a, const void *b)
{
    const uint64_t x = *(const uint64_t *)a;
    const uint64_t y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

static void load(enumeration *e, uint64_t code)
{
    at_code_values(e->request->parameters, e->request->parameter_count, code,
                   e->slots + e->request->first_slot);
}

static void add_clauses(enumeration *e, const at_expr *condition, const at_expr_node *node)
{
    if (node->op == AT_OP_AND) {
        add_clauses(e, condition, node->operands[0]);
        add_clauses(e, condition, node->operands[1]);
    } else {
        AT_APPEND(e->clauses, (clause){.condition = condition, .node = node});
    }
}

/* The unbound parameter with the fewest values that `node` uses (any, for NULL), or SIZE_MAX.
 * `combinations` is set to how many all such parameters make together. */
static size_t first_unbound(const enumeration *e, const at_expr_node *node, double *combinations)
{
    const at_parameter *parameters = e->request->parameters;
    size_t first = SIZE_MAX;
    *combinations = 1;
    for (size_t i = 0; i < e->request->parameter_count; i++) {
        if (!e->bound[i] && (!node || at_expr_node_uses(node, e->request->first_slot + i))) {
            *combinations *= (double)parameters[i].value_count;
            if (first == SIZE_MAX || parameters[i].value_count < parameters[first].value_count) {
                first = i;
            }
        }
    }
    return first;
}

static bool is_complete(const enumeration *e, const clause *tested)
{
    double combinations = 0;
    return first_unbound(e, tested->node, &combinations) == SIZE_MAX;
}

/* The parameter that leads to the cheapest clause still waiting, or SIZE_MAX when none waits. */
static size_t next_constrained(const enumeration *e)
{
    size_t next = SIZE_MAX;
    double fewest = 0;
    for (size_t i = 0; i < e->clauses.count; i++) {
        double combinations = 0;
        const size_t first = first_unbound(e, e->clauses.items[i].node, &combinations);
        if (first != SIZE_MAX && (next == SIZE_MAX || combinations < fewest)) {
            next = first;
            fewest = combinations;
        }
    }
    return next;
}

static bool passes(enumeration *e, const clause *tested, bool exactly)
{
    bool holds = true;
    if (!exactly) {
        holds = at_expr_node_may_hold(tested->node, e->bounds);
    } else if (!at_expr_node_holds(tested->condition, tested->node, e->slots, &holds)) {
        /* A guard such as `b != 0` may be among the clauses that are still waiting. */
        e->doubtful = holds = true;
    }
    if (!holds) {
        e->several_reasons |= e->last_reason && e->last_reason != tested->condition;
        e->last_reason = tested->condition;
    }
    return holds;
}

/* Whether the clauses leave hope for any of the values from `first` to `last`. */
static bool survives(enumeration *e, step *s, size_t first, size_t last)
{
    e->slots[s->slot] = s->values[first];
    e->bounds[s->slot] = at_bounds_of((at_value[]){s->values[first], s->values[last]}, 2);
    s->tests++;
    for (size_t i = 0; i < s->clauses.count; i++) {
        if (!passes(e, s->clauses.items[i], first == last && s->clauses.items[i]->complete)) {
            s->furthest = AT_MAX(s->furthest, i);
            return false;
        }
    }
    return true;
}

static void try_values(enumeration *e, step *s, uint64_t code, size_t first, size_t end)
{
    if (!s->ascending || end - first <= FEW_VALUES) {
        for (size_t value = first; value < end; value++) {
            if (survives(e, s, value, value)) {
                AT_APPEND(s->kept, code + value * e->strides[s->index]);
            }
        }
    } else if (survives(e, s, first, end - 1)) {
        try_values(e, s, code, first, (first + end) / 2);
        try_values(e, s, code, (first + end) / 2, end);
    }
}

static void extend(enumeration *e, step *s, uint64_t code)
{
    load(e, code);
    for (size_t i = 0; i < e->request->parameter_count; i++) {
        const size_t slot = e->request->first_slot + i;
        if (e->bound[i]) {
            e->bounds[slot] = at_bounds_of(&e->slots[slot], 1);
        }
    }
    try_values(e, s, code, 0, e->request->parameters[s->index].value_count);
}

static at_status fail_empty(const enumeration *e, const at_expr *condition, at_error *error)
{
    at_text message = {0};
    at_text_format(&message, "no configuration %smeets '%s'",
                   e->several_reasons ? "that the other conditions leave " : "", condition->text);
    at_expr_write_variables(&message, condition, e->slots, e->request->first_slot,
                            e->request->parameter_count);
    at_error_set(error, condition->place, "%s; loosen the condition or add values to 'tune'",
                 message.data);
    free(message.data);
    return AT_BAD_INPUT;
}

static at_status fail_large(const enumeration *e, const char *what, double limit, at_error *error)
{
    const at_place place = {
        e->request->condition_count > 0 ? e->request->conditions[0]->place.file : NULL, 0, 0};
    return at_fail_at(error, place,
                      "the space is too large: it takes more than %.0f %s; give 'tune' fewer "
                      "values, or add conditions that each tie a few parameters together",
                      limit, what);
}

static at_status check_cost(const enumeration *e, const step *s, double scale, at_error *error)
{
    if ((double)s->kept.count * scale > AT_SPACE_MOST_CONFIGS) {
        return fail_large(e, "configurations", AT_SPACE_MOST_CONFIGS, error);
    }
    if ((double)s->tests * scale > AT_SPACE_MOST_TESTS) {
        return fail_large(e, "tests of its conditions", AT_SPACE_MOST_TESTS, error);
    }
    return at_interrupted() ? at_fail(error, AT_INTERRUPTED, "interrupted") : AT_OK;
}

static at_status take_step(enumeration *e, step *s, at_error *error)
{
    if (e->codes.count > SAMPLE_COUNT) {
        for (uint64_t i = 0; i < SAMPLE_COUNT; i++) {
            /* A large prime scatters the samples, whatever period the combinations have. */
            extend(e, s, e->codes.items[i * 2654435761U % e->codes.count]);
            AT_TRY(check_cost(e, s, (double)e->codes.count / SAMPLE_COUNT, error));
        }
        s->kept.count = s->tests = 0;
    }
    for (size_t i = 0; i < e->codes.count; i++) {
        extend(e, s, e->codes.items[i]);
        AT_TRY(check_cost(e, s, 1, error));
    }
    return s->kept.count > 0 || s->clauses.count == 0
               ? AT_OK
               : fail_empty(e, s->clauses.items[s->furthest]->condition, error);
}

static at_status bind(enumeration *e, size_t index, at_error *error)
{
    const at_parameter *parameter = &e->request->parameters[index];
    step s = {.index = index,
              .values = parameter->values,
              .slot = e->request->first_slot + index,
              .ascending = true};
    for (size_t i = 1; i < parameter->value_count; i++) {
        s.ascending &= at_configs_compare(&s.values[i - 1], &s.values[i], 1) < 0;
    }
    e->bound[index] = true;
    for (clause *c = e->clauses.items; c && c < e->clauses.items + e->clauses.count; c++) {
        if (at_expr_node_uses(c->node, s.slot)) {
            c->complete = is_complete(e, c);
            AT_APPEND(s.clauses, c);
        }
    }
    const at_status status = take_step(e, &s, error);
    free(s.clauses.items);
    free(e->codes.items);
    e->codes = s.kept;
    return status;
}

static at_status test_fixed_clauses(enumeration *e, at_error *error)
{
    for (size_t i = 0; i < e->clauses.count; i++) {
        const clause *tested = &e->clauses.items[i];
        if (is_complete(e, tested) && !passes(e, tested, true)) {
            return fail_empty(e, tested->condition, error);
        }
    }
    return AT_OK;
}

/* No condition rejects what is left, so a fault that remains is the spec's. */
static at_status report_fault(enumeration *e, at_error *error)
{
    for (size_t i = 0; i < e->codes.count; i++) {
        load(e, e->codes.items[i]);
        for (size_t j = 0; j < e->request->condition_count; j++) {
            bool holds = false;
            AT_TRY(at_expr_holds(e->request->conditions[j], e->slots, &holds, error));
        }
    }
    return AT_OK;
}

static at_status set_strides(enumeration *e, at_error *error)
{
    uint64_t stride = 1;
    for (size_t i = e->request->parameter_count; i-- > 0;) {
        const at_parameter *parameter = &e->request->parameters[i];
        if (parameter->value_count == 0) {
            return at_fail(error, AT_BAD_INPUT, "'%s' has no values; give it at least one",
                           parameter->name);
        }
        e->strides[i] = stride;
        if (__builtin_mul_overflow(stride, parameter->value_count, &stride)) {
            return fail_large(e, "combinations", 0x1p64, error);
        }
    }
    return AT_OK;
}

static at_status enumerate(enumeration *e, at_error *error)
{
    AT_TRY(set_strides(e, error));
    AT_TRY(test_fixed_clauses(e, error));
    for (size_t next = next_constrained(e); next != SIZE_MAX; next = next_constrained(e)) {
        AT_TRY(bind(e, next, error));
    }
    if (e->doubtful) {
        AT_TRY(report_fault(e, error));
    }
    double combinations = 0;
    for (size_t next = 0; (next = first_unbound(e, NULL, &combinations)) != SIZE_MAX;) {
        if (combinations * (double)e->codes.count > AT_SPACE_MOST_CONFIGS) {
            return fail_large(e, "configurations", AT_SPACE_MOST_CONFIGS, error);
        }
        AT_TRY(bind(e, next, error));
    }
    if (e->codes.count > 1) {
        qsort(e->codes.items, e->codes.count, sizeof *e->codes.items, at_code_compare);
    }
    return AT_OK;
}

at_status at_space_enumerate(const at_space_request *request, at_codes *codes, at_error *error)
{
    at_arena arena = {0};
    enumeration e = {
        .request = request,
        .slots = at_arena_copy(&arena, request->slots, request->slot_count, sizeof(at_value)),
        .bounds = at_arena_allocate(&arena, request->slot_count, sizeof(at_bounds)),
        .strides = at_arena_allocate(&arena, request->parameter_count, sizeof(uint64_t)),
        .bound = at_arena_allocate(&arena, request->parameter_count, sizeof(bool))};
    AT_APPEND(e.codes, 0);
    for (size_t i = 0; i < request->slot_count; i++) {
        const size_t index = i - request->first_slot;
        e.bounds[i] = i >= request->first_slot && index < request->parameter_count
                          ? at_bounds_of(request->parameters[index].values,
                                         request->parameters[index].value_count)
                          : at_bounds_of(&request->slots[i], 1);
    }
    for (size_t i = 0; i < request->condition_count; i++) {
        add_clauses(&e, request->conditions[i], request->conditions[i]->root);
    }
    const at_status status = enumerate(&e, error);
    if (status == AT_OK) {
        *codes = e.codes;
    } else {
        free(e.codes.items);
    }
    free(e.clauses.items);
    at_arena_free(&arena);
    return status;
}
