/* Parses an expression by precedence climbing. Functions that give a node give NULL on failure. */
#include <stdlib.h>
#include <string.h>

#include "search/expr_token.h"

/* Only nested chains of comparisons, whose shared operands count twice, can reach this. */
enum { HEAVIEST = 4 * AT_EXPR_LONGEST };
enum { LOOSEST = 1, BELOW_NOT = 3 };

typedef struct {
    const char *text;
    at_op op;
    int precedence;
} operation;

static const operation operators[] = {
    {"||", AT_OP_OR, 1},
    {"or", AT_OP_OR, 1},
    {"&&", AT_OP_AND, 2},
    {"and", AT_OP_AND, 2},
    {"|", AT_OP_BIT_OR, 3},
    {"^", AT_OP_BIT_XOR, 4},
    {"&", AT_OP_BIT_AND, 5},
    {"==", AT_OP_EQUAL, 6},
    {"!=", AT_OP_UNEQUAL, 6},
    {"<", AT_OP_LESS, 7},
    {"<=", AT_OP_LESS_EQUAL, 7},
    {">", AT_OP_GREATER, 7},
    {">=", AT_OP_GREATER_EQUAL, 7},
    {"<<", AT_OP_SHIFT_LEFT, 8},
    {">>", AT_OP_SHIFT_RIGHT, 8},
    {"+", AT_OP_ADD, 9},
    {"-", AT_OP_SUBTRACT, 9},
    {"*", AT_OP_MULTIPLY, 10},
    {"/", AT_OP_DIVIDE, 10},
    {"%", AT_OP_REMAINDER, 10},
};

static const char *const function_names[] = {"min", "max", "ceil_div", "round_up", "sizeof"};
static const at_op function_ops[] = {AT_OP_MIN, AT_OP_MAX, AT_OP_CEIL_DIV, AT_OP_ROUND_UP,
                                     AT_OP_SIZEOF};

typedef struct {
    at_arena *arena;
    const at_scope *scope;
    at_expr *expr;
    at_error *error;
    at_token token;
    int depth;
    AT_ARRAY(at_expr_variable) variables;
} parser;

#define FAIL(p, offset, ...) \
    (at_error_set((p)->error, at_expr_place_at((p)->expr, offset), __VA_ARGS__), NULL)

static at_expr_node *parse_choice(parser *p);
static at_expr_node *parse_binary(parser *p, int precedence);
static at_expr_node *parse_unary(parser *p);

static bool advance(parser *p)
{
    return at_token_read(p->expr, p->token.offset + p->token.length, &p->token, p->error) == AT_OK;
}

static bool next_is(const parser *p, const char *text)
{
    return p->token.length == strlen(text) && at_starts_with(p->expr->text + p->token.offset, text);
}

static at_expr_node *fail_expecting(parser *p, const char *expected)
{
    if (p->token.kind == AT_TOKEN_END) {
        return FAIL(p, p->token.offset, "'%s' ends too soon; expected %s", p->expr->key, expected);
    }
    return FAIL(p, p->token.offset, "unexpected '%.*s' in '%s'; expected %s", (int)p->token.length,
                p->expr->text + p->token.offset, p->expr->key, expected);
}

static at_expr_node *leaf(parser *p, at_expr_node node)
{
    node.weight = 1;
    return at_arena_copy(p->arena, &node, 1, sizeof node);
}

static at_expr_node *constant(parser *p, at_value value, size_t offset)
{
    return leaf(p, (at_expr_node){.constant = value, .offset = offset});
}

static at_expr_node *branch(parser *p, at_op op, size_t offset, at_expr_node *a, at_expr_node *b,
                            at_expr_node *c)
{
    at_expr_node *node = leaf(p, (at_expr_node){.op = op, .offset = offset, .operands = {a, b, c}});
    node->weight += (a ? a->weight : 0) + (b ? b->weight : 0) + (c ? c->weight : 0);
    if (node->weight > HEAVIEST) {
        return FAIL(p, offset, "'%s' nests too many chained comparisons; simplify it",
                    p->expr->key);
    }
    return node;
}

/* NULL, without an error, when no variable has this name. */
static at_expr_node *variable(parser *p, const char *name, size_t offset)
{
    for (size_t slot = 0; slot < p->scope->name_count; slot++) {
        if (p->scope->names[slot] && strcmp(p->scope->names[slot], name) == 0) {
            size_t seen = 0;
            while (seen < p->variables.count && p->variables.items[seen].slot != slot) {
                seen++;
            }
            if (seen == p->variables.count) {
                AT_APPEND(p->variables, (at_expr_variable){name, slot});
            }
            return leaf(p, (at_expr_node){.op = AT_OP_VARIABLE, .slot = slot, .offset = offset});
        }
    }
    return NULL;
}

static at_expr_node *fail_unknown(parser *p, const char *what, const char *name, size_t offset,
                                  const char *const *known, size_t count)
{
    const char *nearest = at_nearest_name(name, known, count);
    if (nearest) {
        return FAIL(p, offset, "unknown %s '%s' in '%s'; did you mean '%s'?", what, name,
                    p->expr->key, nearest);
    }
    at_text advice = {0};
    at_text_add(&advice, count > 0 ? "known here: " : "only numbers can be used here");
    for (size_t i = 0; i < count; i++) {
        at_text_format(&advice, "%s%s", i > 0 ? ", " : "", known[i]);
    }
    (void)FAIL(p, offset, "unknown %s '%s' in '%s'; %s", what, name, p->expr->key, advice.data);
    free(advice.data);
    return NULL;
}

static at_expr_node *resolve_name(parser *p, const char *name, size_t offset)
{
    at_expr_node *node = variable(p, name, offset);
    if (node) {
        return node;
    }
    if (strcmp(name, "true") == 0 || strcmp(name, "false") == 0) {
        return constant(p, at_integer(name[0] == 't'), offset);
    }
    const at_scope *scope = p->scope;
    for (size_t i = 0; i < scope->word_count; i++) {
        if (strcmp(scope->words[i], name) == 0) {
            return constant(p, at_word(name), offset);
        }
    }
    const size_t total = scope->name_count + scope->word_count;
    const char **known = at_arena_allocate(p->arena, total, sizeof *known);
    size_t count = 0;
    for (size_t i = 0; i < total; i++) {
        known[count] =
            i < scope->name_count ? scope->names[i] : scope->words[i - scope->name_count];
        count += known[count] != NULL;
    }
    return fail_unknown(p, "name", name, offset, known, count);
}

/* A type is no expression, so this reads the text up to the closing parenthesis itself. */
static at_expr_node *parse_sizeof(parser *p, size_t offset)
{
    const char *text = p->expr->text;
    size_t start = p->token.offset + 1;
    start += strspn(text + start, " ");
    size_t length = strcspn(text + start, ")");
    p->token = (at_token){.offset = start + length};
    if (!advance(p) || !next_is(p, ")")) {
        return fail_expecting(p, "')'");
    }
    while (length > 0 && text[start + length - 1] == ' ') {
        length--;
    }
    const char *type = at_arena_format(p->arena, "%.*s", (int)length, text + start);
    at_expr_node *node = variable(p, type, start);
    if (node) {
        return advance(p) ? branch(p, AT_OP_SIZEOF, offset, node, NULL, NULL) : NULL;
    }
    const size_t size_bytes = at_expr_size_of(p->expr, type);
    if (size_bytes == 0) {
        return FAIL(p, start, "unknown type '%s' in '%s'; write its size in bytes instead", type,
                    p->expr->key);
    }
    return advance(p) ? constant(p, at_integer((int64_t)size_bytes), offset) : NULL;
}

static at_expr_node *parse_arguments(parser *p, const char *name, at_op op, size_t offset)
{
    at_expr_node *node = NULL;
    size_t count = 0;
    do {
        at_expr_node *argument = advance(p) ? parse_choice(p) : NULL;
        node = argument && count > 0 ? branch(p, op, offset, node, argument, NULL) : argument;
        count++;
    } while (node && next_is(p, ","));
    if (!node) {
        return NULL;
    }
    if (!next_is(p, ")")) {
        return fail_expecting(p, "',' or ')'");
    }
    const bool takes_more = op == AT_OP_MIN || op == AT_OP_MAX;
    if (count < 2 || (count > 2 && !takes_more)) {
        return FAIL(p, offset, "%s in '%s' takes two%s values, not %zu", name, p->expr->key,
                    takes_more ? " or more" : "", count);
    }
    return advance(p) ? node : NULL;
}

static at_expr_node *parse_call(parser *p, const char *name, size_t offset)
{
    for (size_t i = 0; i < AT_COUNT(function_names); i++) {
        if (strcmp(function_names[i], name) == 0) {
            return function_ops[i] == AT_OP_SIZEOF
                       ? parse_sizeof(p, offset)
                       : parse_arguments(p, name, function_ops[i], offset);
        }
    }
    return fail_unknown(p, "function", name, offset, function_names, AT_COUNT(function_names));
}

static at_expr_node *parse_primary(parser *p)
{
    const at_token token = p->token;
    const char *text = p->expr->text + token.offset;
    if (next_is(p, "(")) {
        at_expr_node *inner = advance(p) ? parse_choice(p) : NULL;
        if (inner && !next_is(p, ")")) {
            return fail_expecting(p, "an operator or ')'");
        }
        return inner && advance(p) ? inner : NULL;
    }
    if (token.kind == AT_TOKEN_END || token.kind == AT_TOKEN_SYMBOL) {
        return fail_expecting(p, "a number or a name");
    }
    if (!advance(p)) {
        return NULL;
    }
    if (token.kind == AT_TOKEN_NUMBER) {
        return constant(p, token.number, token.offset);
    }
    if (token.kind == AT_TOKEN_QUOTED) {
        const char *word = at_arena_format(p->arena, "%.*s", (int)token.length - 2, text + 1);
        return constant(p, at_word(word), token.offset);
    }
    const char *name = at_arena_format(p->arena, "%.*s", (int)token.length, text);
    return next_is(p, "(") ? parse_call(p, name, token.offset)
                           : resolve_name(p, name, token.offset);
}

static at_expr_node *parse_prefixed(parser *p)
{
    const size_t offset = p->token.offset;
    const char sign = p->expr->text[offset];
    const bool loose = next_is(p, "not");
    if (!loose && !next_is(p, "!") && !next_is(p, "-") && !next_is(p, "+") && !next_is(p, "~")) {
        return parse_primary(p);
    }
    at_expr_node *operand = !advance(p) ? NULL
                            : loose     ? parse_binary(p, BELOW_NOT)
                                        : parse_unary(p);
    if (!operand || sign == '+') {
        return operand;
    }
    if (loose || sign == '!') {
        return branch(p, AT_OP_NOT, offset, operand, NULL, NULL);
    }
    return branch(p, sign == '-' ? AT_OP_SUBTRACT : AT_OP_BIT_XOR, offset,
                  constant(p, at_integer(sign == '-' ? 0 : -1), offset), operand, NULL);
}

/* All recursion passes through here, which bounds the stack. */
static at_expr_node *descend(parser *p, at_expr_node *(*parse)(parser *))
{
    if (p->depth > AT_EXPR_DEEPEST) {
        return FAIL(p, p->token.offset, "'%s' nests more than %d levels deep; simplify it",
                    p->expr->key, AT_EXPR_DEEPEST);
    }
    p->depth++;
    at_expr_node *node = parse(p);
    p->depth--;
    return node;
}

static at_expr_node *parse_unary(parser *p)
{
    return descend(p, parse_prefixed);
}

static const operation *next_operator(const parser *p)
{
    for (size_t i = 0; i < AT_COUNT(operators); i++) {
        if (next_is(p, operators[i].text)) {
            return &operators[i];
        }
    }
    return NULL;
}

/* Whether adding this to a quotient rounds it up: 1, or a test such as `a % b != 0`. */
static bool is_correction(const at_expr_node *node)
{
    const at_value one = at_integer(1);
    return node->op == AT_OP_CONSTANT ? at_values_equal(&node->constant, &one, 1)
                                      : node->op >= AT_OP_NOT && node->op <= AT_OP_GREATER_EQUAL;
}

static at_expr_node *parse_binary(parser *p, int precedence)
{
    at_expr_node *left = parse_unary(p);
    at_expr_node *previous = NULL;
    int previous_precedence = 0;
    const operation *found = NULL;
    while (left && (found = next_operator(p)) && found->precedence >= precedence) {
        const size_t offset = p->token.offset;
        at_expr_node *right = advance(p) ? parse_binary(p, found->precedence + 1) : NULL;
        if (!right) {
            return NULL;
        }
        if (found->op == AT_OP_ADD) {
            left->rounded_up = is_correction(right);
            right->rounded_up = is_correction(left);
        }
        if (AT_OP_COMPARES(found->op) && found->precedence == previous_precedence) {
            at_expr_node *link = branch(p, found->op, offset, previous, right, NULL);
            left = link ? branch(p, AT_OP_AND, offset, left, link, NULL) : NULL;
        } else {
            left = branch(p, found->op, offset, left, right, NULL);
        }
        previous = right;
        previous_precedence = found->precedence;
    }
    return left;
}

static at_expr_node *parse_choice(parser *p)
{
    at_expr_node *condition = parse_binary(p, LOOSEST);
    if (!condition || !next_is(p, "?")) {
        return condition;
    }
    const size_t offset = p->token.offset;
    at_expr_node *yes = advance(p) ? descend(p, parse_choice) : NULL;
    if (yes && !next_is(p, ":")) {
        return fail_expecting(p, "the ':' of 'a ? b : c'");
    }
    at_expr_node *no = yes && advance(p) ? descend(p, parse_choice) : NULL;
    return no ? branch(p, AT_OP_CHOOSE, offset, condition, yes, no) : NULL;
}

at_status at_expr_parse(at_arena *arena, const char *text, at_place place, const char *key,
                        const at_scope *scope, const at_expr **expr, at_error *error)
{
    if (strnlen(text, AT_EXPR_LONGEST + 1) > AT_EXPR_LONGEST) {
        return at_fail_at(error, place, "'%s' is longer than %d characters; shorten it", key,
                          AT_EXPR_LONGEST);
    }
    at_expr *parsed = at_arena_allocate(arena, 1, sizeof *parsed);
    place.file = at_arena_text(arena, place.file);
    *parsed = (at_expr){.text = at_arena_text(arena, text),
                        .key = at_arena_text(arena, key),
                        .place = place,
                        .size_of = scope->size_of};
    parser p = {.arena = arena, .scope = scope, .expr = parsed, .error = error};
    parsed->root = advance(&p) ? parse_choice(&p) : NULL;
    if (parsed->root && p.token.kind != AT_TOKEN_END) {
        parsed->root = fail_expecting(&p, "an operator");
    }
    parsed->variable_count = p.variables.count;
    parsed->variables =
        at_arena_copy(arena, p.variables.items, p.variables.count, sizeof *p.variables.items);
    free(p.variables.items);
    if (!parsed->root) {
        return AT_BAD_INPUT;
    }
    *expr = parsed;
    return AT_OK;
}
