/* Translates the operators, numbers and casts of an expectation. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/check/translator.h"

/* From the loosest to the tightest, as in C. `not` binds as in Python, just tighter than `and`. */
static const char *const levels[][4] = {
    {"||"},       {"&&"},     {"|"},           {"^"}, {"&"}, {"==", "!="}, {"<", "<=", ">", ">="},
    {"<<", ">>"}, {"+", "-"}, {"*", "/", "%"},
};
enum { NOT_LEVEL = 2, EQUALITY_LEVEL = 5, ORDER_LEVEL = 6 };
/* A chain of comparisons repeats its middle, so nested chains double the code at each level. */
enum { LONGEST_CODE = 1 << 16 };

static at_code translate_level(at_translator *translator, size_t level);

static at_code translate_number(at_translator *translator)
{
    const at_lexeme token = translator->token;
    translator->token = at_lexeme_after(token);
    const char *text = at_arena_format(translator->arena, "%.*s", (int)token.length, token.start);
    char *end = NULL;
    errno = 0;
    const unsigned long long integer = strtoull(text, &end, strpbrk(text, "xX") ? 16 : 10);
    if (errno == 0 && end[strspn(end, "uUlL")] == '\0') {
        return (at_code){
            at_arena_format(translator->arena, "%llu%s", integer, integer >> 63 ? "ULL" : "LL"),
            false};
    }
    const double real = strtod(text, &end);
    if (!isfinite(real) || end[strspn(end, "fF")] != '\0') {
        return at_translator_fail(translator, token, "'%s' in 'expect' is not a number", text);
    }
    return (at_code){at_arena_format(translator->arena, "%a", *end ? (float)real : real), false};
}

/* After an opening parenthesis: moves past "TYPE)" if that is what follows. */
static bool accept_cast(at_translator *translator, at_type *type)
{
    at_lexeme last = translator->token;
    while (last.kind == AT_LEXEME_NAME && at_lexeme_after(last).kind == AT_LEXEME_NAME) {
        last = at_lexeme_after(last);
    }
    const char *start = translator->token.start;
    if (last.kind != AT_LEXEME_NAME || !at_lexeme_is(at_lexeme_after(last), ")") ||
        !at_type_parse(at_arena_format(translator->arena, "%.*s",
                                       (int)(last.start + last.length - start), start),
                       type)) {
        return false;
    }
    translator->token = at_lexeme_after(at_lexeme_after(last));
    return true;
}

static at_code translate_operand(at_translator *translator)
{
    static const char *const prefixes[] = {"-", "+", "!", "~"};
    const at_lexeme token = translator->token;
    for (size_t i = 0; i < AT_COUNT(prefixes); i++) {
        if (at_translator_accept(translator, prefixes[i])) {
            at_code operand = translate_level(translator, AT_COUNT(levels));
            operand.code = at_arena_format(translator->arena, "(%s%s)", prefixes[i], operand.code);
            return operand;
        }
    }
    if (at_translator_accept(translator, "(")) {
        at_type type;
        if (accept_cast(translator, &type)) {
            at_code operand = translate_level(translator, AT_COUNT(levels));
            operand.code =
                at_arena_format(translator->arena, "at_cast<%d>(%s)", type.scalar, operand.code);
            return operand;
        }
        const at_code inner = at_translate_expression(translator);
        at_translator_expect(translator, ")");
        return inner;
    }
    if (token.kind == AT_LEXEME_NUMBER) {
        return translate_number(translator);
    }
    if (token.kind == AT_LEXEME_NAME) {
        return at_translate_name(translator);
    }
    return at_translator_fail(translator, token, "a value is missing here in 'expect'");
}

/* Counts one more level of nesting around `translate`. */
static at_code nested(at_translator *translator, at_code (*translate)(at_translator *))
{
    if (translator->depth >= AT_DEEPEST_EXPECTATION) {
        return at_translator_fail(translator, translator->token,
                                  "'expect' is nested more than %d deep; use a reference kernel",
                                  AT_DEEPEST_EXPECTATION);
    }
    translator->depth++;
    const at_code code = translate(translator);
    translator->depth--;
    return code;
}

static at_code translate_negation(at_translator *translator)
{
    at_code operand = translate_level(translator, NOT_LEVEL);
    operand.code = at_arena_format(translator->arena, "(!%s)", operand.code);
    return operand;
}

static const char *accept_operator(at_translator *translator, size_t level)
{
    for (size_t i = 0; i < AT_COUNT(levels[0]) && levels[level][i]; i++) {
        if (at_translator_accept(translator, levels[level][i])) {
            return levels[level][i];
        }
    }
    return NULL;
}

/* Tolerances apply where `==` has a result on one side, which is then the value "got". */
static const char *combine(at_arena *arena, at_code left, const char *sign, at_code right)
{
    if (strcmp(sign, "==") != 0 || !(left.reads_result || right.reads_result)) {
        return at_arena_format(arena, "(%s %s %s)", left.code, sign, right.code);
    }
    return at_arena_format(arena, "at_agree(probe, %s, %s)",
                           left.reads_result ? left.code : right.code,
                           left.reads_result ? right.code : left.code);
}

static at_code translate_level(at_translator *translator, size_t level)
{
    if (level == AT_COUNT(levels)) {
        return nested(translator, translate_operand);
    }
    if (level == NOT_LEVEL && at_translator_accept(translator, "not")) {
        return nested(translator, translate_negation);
    }
    at_code whole = translate_level(translator, level + 1);
    at_code previous = whole;
    const bool compares = level == EQUALITY_LEVEL || level == ORDER_LEVEL;
    const char *sign = NULL;
    for (bool first = true; (sign = accept_operator(translator, level)); first = false) {
        const at_code next = translate_level(translator, level + 1);
        const char *code = combine(translator->arena, compares ? previous : whole, sign, next);
        /* 0 <= x <= 1 means what it says. */
        whole.code = compares && !first
                         ? at_arena_format(translator->arena, "(%s && %s)", whole.code, code)
                         : code;
        whole.reads_result |= next.reads_result;
        previous = next;
        if (strlen(whole.code) > LONGEST_CODE) {
            return at_translator_fail(translator, at_lexeme_read(translator->snippet->text),
                                      "this 'expect' is too intricate; split it into a list of "
                                      "conditions, or use a reference kernel");
        }
    }
    return whole;
}

at_code at_translate_expression(at_translator *translator)
{
    const at_code condition = translate_level(translator, 0);
    if (!at_translator_accept(translator, "?")) {
        return condition;
    }
    const at_code yes = nested(translator, at_translate_expression);
    at_translator_expect(translator, ":");
    const at_code no = nested(translator, at_translate_expression);
    return (at_code){
        at_arena_format(translator->arena, "(%s ? %s : %s)", condition.code, yes.code, no.code),
        condition.reads_result || yes.reads_result || no.reads_result};
}
