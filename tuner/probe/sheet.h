/* What an experiment has to say, as data: tables, and the findings drawn from them. */
#pragma once

#include "base/memory.h"
#include "metrics/gpu.h"
#include "search/fit.h"

typedef struct {
    const char *key; /* in JSON; NULL ends a table's columns */
    const char *heading;
    int decimals; /* at most */
} at_sheet_column;

/* A text, or else a figure, which may be unknown or have no interval. */
typedef struct {
    const char *text;
    at_figure figure;
} at_sheet_cell;

typedef struct {
    const char *key;
    const char *title;
    const at_sheet_column *columns;
    size_t column_count;
    AT_ARRAY(at_sheet_cell) cells; /* row after row */
} at_sheet_table;

typedef struct {
    const char *key;
    double value; /* the sentence's point, for scripts; NaN when the data show nothing */
    const char *text;
} at_sheet_finding;

/* Start from a name and a summary. Texts are constants, or lie in the arena. */
typedef struct {
    const char *name;
    const char *summary;
    AT_ARRAY(at_sheet_table) tables;
    AT_ARRAY(at_sheet_finding) findings;
    at_arena arena;
} at_sheet;

/* Starts a table, which the cells then fill. */
void at_sheet_begin(at_sheet *sheet, const char *key, const char *title,
                    const at_sheet_column *columns);
void at_sheet_text(at_sheet *sheet, const char *text);
void at_sheet_figure(at_sheet *sheet, at_figure figure);
void at_sheet_number(at_sheet *sheet, double number);

#define at_sheet_format(sheet, ...) at_arena_format(&(sheet)->arena, __VA_ARGS__)
#define at_sheet_find(sheet, key, value, ...) \
    AT_APPEND((sheet)->findings,              \
              (at_sheet_finding){key, value, at_sheet_format(sheet, __VA_ARGS__)})

/* The sheets of one run. */
typedef struct {
    at_gpu gpu;
    AT_ARRAY(at_sheet) sheets;
    double elapsed_s;
} at_probe_report;

void at_probe_report_free(at_probe_report *report);

/* The caller frees the text. */
char *at_probe_to_text(const at_probe_report *report);
char *at_probe_to_json(const at_probe_report *report);
