/* Writes the spec of a captured launch: its arguments, its memory, and what that must hold after.
 */
#include "tuner/capture/spec_text.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/capture/names.h"
#include "tuner/spec/type.h"

enum { LONGEST_COMMENT = 200 };

typedef struct {
    const at_raw_launch *raw;
    at_strings types; /* one per parameter, or none */
    at_arena arena;
    at_text text;
} writer;

/* Printable ASCII on one line, which is safe in a comment, and in quotes once `"` and `\` are gone.
 */
static const char *plain(writer *self, const char *text, int longest)
{
    char *copy = at_arena_format(&self->arena, "%.*s", longest, text);
    for (char *c = copy; *c; c++) {
        if (!isascii(*c) || !isprint((unsigned char)*c) || *c == '"' || *c == '\\') {
            *c = '?';
        }
    }
    return copy;
}

static const char *region_name(writer *self, uint32_t index)
{
    const at_raw_region *region = &self->raw->regions[index];
    return region->kind == AT_REGION_MEMORY ? at_arena_format(&self->arena, "memory_%u", index)
                                            : plain(self, region->symbol, sizeof region->symbol);
}

static uint64_t bits_at(const writer *self, uint32_t offset, uint32_t size_bytes)
{
    uint64_t bits = 0;
    memcpy(&bits, self->raw->arguments + offset, size_bytes);
    return bits;
}

static bool points_into(const writer *self, uint32_t offset, uint32_t size_bytes, uint32_t index)
{
    const at_raw_region *region = &self->raw->regions[index];
    return size_bytes == sizeof(uint64_t) &&
           bits_at(self, offset, size_bytes) - region->address < region->size_bytes;
}

/* The real type that every parameter that points into the region gives it, or NULL. */
static const char *real_type_of(writer *self, uint32_t index)
{
    const char *found = NULL;
    for (uint32_t i = 0; i < self->types.count; i++) {
        const char *pointer = self->types.items[i];
        if (!points_into(self, self->raw->offsets_bytes[i], self->raw->sizes_bytes[i], index)) {
            continue;
        }
        const char *qualifier = strstr(pointer, " const");
        const int length = (int)(qualifier ? (size_t)(qualifier - pointer) : strcspn(pointer, "*"));
        at_type type;
        const bool holds_pointers = strchr(pointer, '*') != strrchr(pointer, '*');
        if (holds_pointers ||
            !at_type_parse(at_arena_format(&self->arena, "%.*s", length, pointer), &type) ||
            !AT_SCALAR_IS_REAL(type.scalar)) {
            return NULL;
        }
        const char *name = at_type_name((at_type){type.scalar, 1});
        if (found && strcmp(found, name) != 0) {
            return NULL;
        }
        found = name;
    }
    return found;
}

/* A variable is always compared: it lies outside the buffers, where a stray write would go unseen.
 */
static bool is_compared(const at_raw_region *region)
{
    return region->changed || region->kind == AT_REGION_GLOBAL;
}

static void write_region(writer *self, uint32_t index, const char *indent)
{
    const at_raw_region *region = &self->raw->regions[index];
    const char *name = real_type_of(self, index);
    at_type type;
    if (!name || !at_type_parse(name, &type) || region->size_bytes % at_type_size(type) != 0) {
        name = region->size_bytes % sizeof(uint32_t) == 0 ? "uint32_t" : "uint8_t";
        at_type_parse(name, &type);
    }
    at_text_format(&self->text, "%s- \"%s\": %s %s[%ju] = file(%u.before)\n", indent,
                   region_name(self, index), is_compared(region) ? "inout" : "in", name,
                   region->size_bytes / at_type_size(type), index);
}

static void write_memory(writer *self)
{
    const at_raw_launch *raw = self->raw;
    at_text addresses = {0};
    at_text_add(&self->text, "capture:\n  memory: ");
    size_t count = 0;
    for (uint32_t i = 0; i < raw->region_count; i++) {
        if (raw->regions[i].kind == AT_REGION_MEMORY) {
            at_text_add(&self->text, count++ == 0 ? "# restored at the same addresses\n" : "");
            write_region(self, i, "    ");
            at_text_format(&addresses, "    memory_%u: 0x%" PRIx64 "\n", i,
                           raw->regions[i].address);
        }
    }
    at_text_format(&self->text, "%s%s", count > 0 ? "  addresses:\n" : "[]\n",
                   count > 0 ? addresses.data : "");
    free(addresses.data);

    at_text_add(&self->text, count < raw->region_count ? "symbols:\n" : "");
    for (uint32_t i = 0; i < raw->region_count; i++) {
        if (raw->regions[i].kind != AT_REGION_MEMORY) {
            write_region(self, i, "  ");
        }
    }
    at_text_add(&self->text, "verify:\n  reference:\n");
    for (uint32_t i = 0; i < raw->region_count; i++) {
        if (is_compared(&raw->regions[i])) {
            at_text_format(&self->text, "    \"%s\": file(%u.%s)\n", region_name(self, i), i,
                           raw->regions[i].changed ? "after" : "before");
        }
    }
}

/* A scalar of 1, 2, 4 or 8 bytes, in a form that gives the same bits again. */
static void write_scalar(writer *self, uint32_t offset, uint32_t size_bytes, const char *type)
{
    const uint64_t bits = bits_at(self, offset, size_bytes);
    for (uint32_t i = 0; i < self->raw->region_count; i++) {
        if (points_into(self, offset, size_bytes, i)) {
            at_text_format(&self->text, "uint64_t = 0x%" PRIx64 " # in %s\n", bits,
                           region_name(self, i));
            return;
        }
    }
    float single = 0;
    double real = 0;
    if (strcmp(type, "float") == 0 && size_bytes == sizeof single) {
        memcpy(&single, &bits, sizeof single);
        real = isnormal(single) ? single : 0;
    } else if (strcmp(type, "double") == 0 && size_bytes == sizeof real) {
        memcpy(&real, &bits, sizeof real);
    }
    const unsigned unused = 64 - 8 * size_bytes;
    const int64_t integer = (int64_t)(bits << unused) >> unused;
    if (isnormal(real)) {
        at_text_format(&self->text, "%s = %.17e\n", type, real);
    } else if (integer == INT64_MIN) {
        at_text_format(&self->text, "int64_t = %" PRId64 " - 1\n", integer + 1);
    } else {
        at_text_format(&self->text, "int%u_t = %" PRId64 "\n", 8 * size_bytes, integer);
    }
}

static void write_argument(writer *self, uint32_t index)
{
    const uint32_t offset = self->raw->offsets_bytes[index];
    const uint32_t size_bytes = self->raw->sizes_bytes[index];
    const char *type = self->types.count > 0 ? self->types.items[index] : "";
    uint32_t word_bytes = sizeof(uint64_t);
    while (size_bytes % word_bytes != 0) {
        word_bytes /= 2;
    }
    if (type[0]) {
        at_text_format(&self->text, "  # %s\n", plain(self, type, LONGEST_COMMENT));
    }
    at_text_format(&self->text, "  - argument_%u:%s", index, word_bytes == size_bytes ? " " : "\n");
    if (word_bytes == size_bytes) {
        write_scalar(self, offset, size_bytes, type);
        return;
    }
    for (uint32_t at = 0; at < size_bytes; at += word_bytes) {
        at_text_format(&self->text, "      - at_%u: ", at);
        write_scalar(self, offset + at, word_bytes, "");
    }
}

char *at_capture_spec_text(const at_raw_launch *raw, const char *name, const char *stem)
{
    writer self = {.raw = raw, .types = at_name_parameters(name)};
    if (self.types.count != raw->parameter_count) {
        at_strings_free(&self.types);
    }
    at_text_format(&self.text,
                   "# Launch %ju of %s\n# on %s\nname: %s\nsource: " AT_RAW_CUBIN
                   "\nkernel: \"%s\"\n",
                   raw->launch, plain(&self, name, LONGEST_COMMENT),
                   plain(&self, raw->device, LONGEST_COMMENT), stem,
                   plain(&self, raw->kernel, sizeof raw->kernel));
    at_capture_write_space(&self.text, raw);
    at_text_format(&self.text, "args:%s\n", raw->parameter_count > 0 ? "" : " []");
    for (uint32_t i = 0; i < raw->parameter_count; i++) {
        write_argument(&self, i);
    }
    write_memory(&self);
    at_strings_free(&self.types);
    at_arena_free(&self.arena);
    return at_text_take(&self.text);
}
