/* Builds an experiment's tables. */
#include "tuner/probe/sheet.h"

#include <math.h>
#include <stdlib.h>

void at_sheet_begin(at_sheet *sheet, const char *key, const char *title,
                    const at_sheet_column *columns)
{
    at_sheet_table table = {.key = key, .title = title, .columns = columns};
    while (columns[table.column_count].key) {
        table.column_count++;
    }
    AT_APPEND(sheet->tables, table);
}

static void add_cell(at_sheet *sheet, at_sheet_cell cell)
{
    at_sheet_table *table = &sheet->tables.items[sheet->tables.count - 1];
    AT_APPEND(table->cells, cell);
}

void at_sheet_text(at_sheet *sheet, const char *text)
{
    add_cell(sheet, (at_sheet_cell){text, {NAN, NAN, NAN}});
}

void at_sheet_figure(at_sheet *sheet, at_figure figure)
{
    add_cell(sheet, (at_sheet_cell){NULL, figure});
}

void at_sheet_number(at_sheet *sheet, double number)
{
    at_sheet_figure(sheet, (at_figure){number, NAN, NAN});
}

static void free_sheet(at_sheet *sheet)
{
    for (size_t i = 0; i < sheet->tables.count; i++) {
        free(sheet->tables.items[i].cells.items);
    }
    free(sheet->tables.items);
    free(sheet->findings.items);
    at_arena_free(&sheet->arena);
}

void at_probe_report_free(at_probe_report *report)
{
    for (size_t i = 0; i < report->sheets.count; i++) {
        free_sheet(&report->sheets.items[i]);
    }
    free(report->sheets.items);
}
