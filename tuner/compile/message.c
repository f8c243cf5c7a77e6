/* Encodes and decodes units and products. One function lists each type's fields for both ways. */
#include "tuner/compile/message.h"

#include <stdint.h>
#include <string.h>

typedef struct {
    at_arena *arena;
    at_text *output; /* NULL when decoding */
    const char *next;
    size_t left_bytes;
    bool damaged;
} codec;

static void code_raw(codec *c, void *value, size_t size_bytes)
{
    if (c->output) {
        at_text_add_bytes(c->output, value, size_bytes);
    } else if (c->next && size_bytes <= c->left_bytes) {
        memcpy(value, c->next, size_bytes);
        c->next += size_bytes;
        c->left_bytes -= size_bytes;
    } else {
        c->damaged = true;
    }
}

static size_t code_number(codec *c, size_t number)
{
    code_raw(c, &number, sizeof number);
    return number;
}

/* Codes the count, and returns that many items, zeroed when decoding, with one more to end them. */
static void *code_array(codec *c, const void *items, size_t *count, size_t size_bytes)
{
    *count = code_number(c, *count);
    if (!c->output && *count > c->left_bytes) {
        c->damaged = true;
        *count = 0;
    }
    void *copy = at_arena_allocate(c->arena, *count + 1, size_bytes);
    if (items) {
        memcpy(copy, items, *count * size_bytes);
    }
    return copy;
}

static const void *code_bytes(codec *c, const void *bytes, size_t *size_bytes)
{
    if (!code_number(c, bytes != NULL)) {
        return NULL;
    }
    void *copy = code_array(c, bytes, size_bytes, 1);
    code_raw(c, copy, *size_bytes);
    return copy;
}

static void code_text(codec *c, const char **text)
{
    size_t length = *text ? strlen(*text) : 0;
    *text = code_bytes(c, *text, &length);
}

static void code_texts(codec *c, const char *const **texts, size_t *count)
{
    const char **items = code_array(c, *texts, count, sizeof *items);
    for (size_t i = 0; i < *count; i++) {
        code_text(c, &items[i]);
    }
    *texts = items;
}

static void code_definitions(codec *c, const at_definition **definitions, size_t *count)
{
    at_definition *items = code_array(c, *definitions, count, sizeof *items);
    for (size_t i = 0; i < *count; i++) {
        code_text(c, &items[i].name);
        code_text(c, &items[i].value);
    }
    *definitions = items;
}

static void code_headers(codec *c, const at_embedded_file **headers)
{
    size_t count = 0;
    while (*headers && (*headers)[count].name) {
        count++;
    }
    at_embedded_file *items = code_array(c, *headers, &count, sizeof *items);
    for (size_t i = 0; i < count; i++) {
        code_text(c, &items[i].name);
        items[i].data = code_bytes(c, items[i].data, &items[i].size_bytes);
    }
    *headers = items;
}

static void code_unit(codec *c, at_unit *unit)
{
    code_text(c, &unit->source_path);
    code_text(c, &unit->source_text);
    code_headers(c, &unit->headers);
    code_text(c, &unit->prelude);
    code_definitions(c, &unit->defines, &unit->define_count);
    code_definitions(c, &unit->constants, &unit->constant_count);
    code_texts(c, &unit->kernels, &unit->kernel_count);
    code_texts(c, &unit->symbols, &unit->symbol_count);
    code_texts(c, &unit->include_dirs, &unit->include_dir_count);
    code_texts(c, &unit->flags, &unit->flag_count);
    code_text(c, &unit->arch);
    unit->compiler = (at_compiler_kind)code_number(c, unit->compiler);
}

static void code_product(codec *c, at_product *product)
{
    product->status = (at_status)code_number(c, product->status);
    code_text(c, &product->place);
    code_text(c, &product->message);
    product->repeatable = code_number(c, product->repeatable);
    code_text(c, &product->compiler);
    product->cubin = code_bytes(c, product->cubin, &product->cubin_size_bytes);
    code_texts(c, &product->lowered_names, &product->lowered_name_count);

    at_dependency *items =
        code_array(c, product->dependencies, &product->dependency_count, sizeof *items);
    for (size_t i = 0; i < product->dependency_count; i++) {
        code_text(c, &items[i].path);
        code_text(c, &items[i].fingerprint);
        items[i].own = code_number(c, items[i].own);
    }
    product->dependencies = items;
}

void at_unit_encode(const at_unit *unit, at_text *bytes)
{
    at_arena scratch = {0};
    at_unit copy = *unit;
    code_unit(&(codec){.arena = &scratch, .output = bytes}, &copy);
    at_arena_free(&scratch);
}

bool at_unit_decode(at_arena *arena, const at_text *bytes, at_unit *unit)
{
    codec c = {.arena = arena, .next = bytes->data, .left_bytes = bytes->length};
    *unit = (at_unit){0};
    code_unit(&c, unit);
    return !c.damaged && c.left_bytes == 0;
}

void at_product_encode(const at_product *product, at_text *bytes)
{
    at_arena scratch = {0};
    at_product copy = *product;
    code_product(&(codec){.arena = &scratch, .output = bytes}, &copy);
    at_arena_free(&scratch);
}

bool at_product_decode(at_arena *arena, const at_text *bytes, at_product *product)
{
    codec c = {.arena = arena, .next = bytes->data, .left_bytes = bytes->length};
    *product = (at_product){0};
    code_product(&c, product);
    return !c.damaged && c.left_bytes == 0;
}

void at_product_fail(at_arena *arena, at_product *product, at_status status, const at_error *error)
{
    product->status = status;
    product->place = at_arena_text(arena, error->place);
    product->message = at_arena_text(arena, error->message);
}
