/* Binds one parameter after another, and tests each condition as soon as its parameters are bound.
 * Going breadth first tells what a step will cost before it is taken. */
#include "search/space_enumerate.h"

#include <stdlib.h>

#include "base/interrupt.h"
#include "search/expr_tree.h"

/* A condition, or one operand of its outermost &&. */
typedef struct {
    const at_expr *condition;
    const at_node *node;
    bool applied;
} clause;

typedef AT_ARRAY(const clause *) clause_list;

typedef struct {
    const at_space_request *request;
    AT_ARRAY(clause) clauses;
    at_value *slots;
    uint64_t *strides;
    bool *bound;
    at_codes codes;             /* the digits of unbound parameters are 0 */
    const at_expr *last_reason; /* the condition that rejected last */
    bool several_reasons;
    bool doubtful; /* a clause could not be evaluated, and its combination was kept */
} enumeration;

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

static void add_clauses(enumeration *e, const at_expr *condition, const at_node *node)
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
static size_t first_unbound(const enumeration *e, const at_node *node, double *combinations)
{
    const at_parameter *parameters = e->request->parameters;
    size_t first = SIZE_MAX;
    *combinations = 1;
    for (size_t i = 0; i < e->request->parameter_count; i++) {
        if (!e->bound[i] && (!node || at_node_uses(node, e->request->first_slot + i))) {
            *combinations *= (double)parameters[i].value_count;
            if (first == SIZE_MAX || parameters[i].value_count < parameters[first].value_count) {
                first = i;
            }
        }
    }
    return first;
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

static clause_list take_ready_clauses(enumeration *e)
{
    clause_list ready = {0};
    for (size_t i = 0; i < e->clauses.count; i++) {
        clause *candidate = &e->clauses.items[i];
        double combinations = 0;
        if (!candidate->applied && first_unbound(e, candidate->node, &combinations) == SIZE_MAX) {
            candidate->applied = true;
            AT_APPEND(ready, candidate);
        }
    }
    return ready;
}

/* How many of the clauses, from the first on, let the present values through. */
static size_t count_passed(enumeration *e, const clause_list *ready)
{
    for (size_t i = 0; i < ready->count; i++) {
        bool holds = false;
        const clause *tested = ready->items[i];
        if (!at_node_holds(tested->condition, tested->node, e->slots, &holds)) {
            /* A guard such as `b != 0` may be among the clauses that are still waiting. */
            e->doubtful = true;
        } else if (!holds) {
            e->several_reasons |= e->last_reason && e->last_reason != tested->condition;
            e->last_reason = tested->condition;
            return i;
        }
    }
    return ready->count;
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

static at_status extend(enumeration *e, size_t index, const clause_list *ready, at_codes *kept,
                        at_error *error)
{
    const at_parameter *parameter = &e->request->parameters[index];
    const double tests = (double)e->codes.count * (double)parameter->value_count;
    if (ready->count > 0 && tests > AT_SPACE_MOST_TESTS) {
        return fail_large(e, "tests of its conditions", AT_SPACE_MOST_TESTS, error);
    }
    size_t furthest = 0;
    for (size_t i = 0; i < e->codes.count; i++) {
        if (at_interrupted()) {
            return at_fail(error, AT_INTERRUPTED, "interrupted");
        }
        load(e, e->codes.items[i]);
        for (size_t value = 0; value < parameter->value_count; value++) {
            e->slots[e->request->first_slot + index] = parameter->values[value];
            const size_t passed = count_passed(e, ready);
            furthest = AT_MAX(furthest, passed);
            if (passed == ready->count) {
                AT_APPEND(*kept, e->codes.items[i] + value * e->strides[index]);
            }
        }
        if (kept->count > AT_SPACE_MOST_CONFIGS) {
            return fail_large(e, "configurations", AT_SPACE_MOST_CONFIGS, error);
        }
    }
    return furthest == ready->count ? AT_OK
                                    : fail_empty(e, ready->items[furthest]->condition, error);
}

static at_status bind(enumeration *e, size_t index, at_error *error)
{
    e->bound[index] = true;
    clause_list ready = take_ready_clauses(e);
    at_codes kept = {0};
    const at_status status = extend(e, index, &ready, &kept, error);
    free(ready.items);
    free(e->codes.items);
    e->codes = kept;
    return status;
}

static at_status test_fixed_clauses(enumeration *e, at_error *error)
{
    clause_list ready = take_ready_clauses(e);
    const size_t passed = count_passed(e, &ready);
    const at_expr *broken = passed < ready.count ? ready.items[passed]->condition : NULL;
    free(ready.items);
    return broken ? fail_empty(e, broken, error) : AT_OK;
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
    qsort(e->codes.items, e->codes.count, sizeof *e->codes.items, at_code_compare);
    return AT_OK;
}

at_status at_space_enumerate(const at_space_request *request, at_codes *codes, at_error *error)
{
    at_arena arena = {0};
    enumeration e = {
        .request = request,
        .slots = at_arena_copy(&arena, request->slots, request->slot_count, sizeof(at_value)),
        .strides = at_arena_allocate(&arena, request->parameter_count, sizeof(uint64_t)),
        .bound = at_arena_allocate(&arena, request->parameter_count, sizeof(bool))};
    AT_APPEND(e.codes, 0);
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
