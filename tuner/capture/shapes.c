/* Chooses the block shapes to try for a captured launch. */
#include "tuner/capture/spec_text.h"

enum { WARP = 32, MOST_THREADS = 1024 };

static const char axes[] = "xyz";

/* Each ends with 0. */
static const uint32_t usual_extents[3][17] = {
    {4, 8, 16, 32, 64, 96, 128, 160, 192, 256, 320, 384, 512, 640, 768, 1024},
    {1, 2, 3, 4, 6, 8, 12, 16, 32, 64, 128},
    {1, 2, 4, 8, 16}};

static uint64_t threads_along(const at_raw_shape *shape, int axis)
{
    return (uint64_t)shape->grid[axis] * shape->block[axis];
}

/* Adds `prefix` and the axis's letter for each axis, with the values if there are any. */
static void write_axes(at_text *text, int dimensions, const char *prefix, const char *relation,
                       const uint64_t *values, const char *separator)
{
    for (int axis = 0; axis < dimensions; axis++) {
        at_text_format(text, "%s%s%c", axis > 0 ? separator : "", prefix, axes[axis]);
        if (values) {
            at_text_format(text, "%s%ju", relation, values[axis]);
        }
    }
}

static void write_extents(at_text *text, const at_raw_shape *shape, int axis)
{
    at_text_format(text, "  block_%c: [%u", axes[axis], shape->block[axis]);
    for (const uint32_t *extent = usual_extents[axis]; *extent; extent++) {
        if (*extent != shape->block[axis] && threads_along(shape, axis) % *extent == 0) {
            at_text_format(text, ", %u", *extent);
        }
    }
    at_text_add(text, "]\n");
}

void at_capture_write_space(at_text *text, const at_raw_launch *raw)
{
    const at_raw_shape *shape = &raw->shape;
    uint64_t threads[3];
    uint64_t block[3];
    int dimensions = 1;
    for (int axis = 0; axis < 3; axis++) {
        threads[axis] = threads_along(shape, axis);
        block[axis] = shape->block[axis];
        dimensions = threads[axis] > 1 ? axis + 1 : dimensions;
    }
    at_text_add(text, "problem: {");
    write_axes(text, dimensions, "threads_", ": ", threads, ", ");
    at_text_add(text, "}\ntune:\n");
    for (int axis = 0; axis < dimensions; axis++) {
        write_extents(text, shape, axis);
    }
    at_text_add(text, "require:\n  # Exactly the same threads, since the kernel may have no bounds "
                      "check.\n");
    for (int axis = 0; axis < dimensions; axis++) {
        at_text_format(text, "  - threads_%c %% block_%c == 0\n", axes[axis], axes[axis]);
    }
    const bool shares = raw->shared_bytes > 0 || raw->static_shared_bytes > 0;
    if (shares) {
        at_text_add(text, "  # No more threads than today, since its shared memory is sized for "
                          "those.\n");
    }
    at_text_format(text, "  - %d <= ", WARP);
    write_axes(text, dimensions, "block_", "", NULL, " * ");
    at_text_format(text, " <= %ju or (", shares ? block[0] * block[1] * block[2] : MOST_THREADS);
    write_axes(text, dimensions, "block_", " == ", block, " and ");
    at_text_add(text, ")\ncover: ");
    write_axes(text, dimensions, "threads_", "", NULL, ", ");
    at_text_add(text, "\ndefault: {");
    write_axes(text, dimensions, "block_", ": ", block, ", ");
    at_text_add(text, "}\n");
    if (raw->shared_bytes > 0) {
        at_text_format(text, "shared: %u\n", raw->shared_bytes);
    }
    if (raw->cooperative) {
        at_text_add(text, "cooperative: true\n");
    }
}
