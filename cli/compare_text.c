/* A comparison for people: one table for each step, and a verdict. */
#include "cli/compare.h"

#include <math.h>

enum { MOST_NAMES_SHOWN = 8 };

typedef struct report {
    cli_call *call;
    const md_triage *triage;
    md_str labels[MD_SIDE_COUNT]; /* The device, or else the model or the folder. */
    md_text *text;
} report;

static md_status add_cells(report *report, cli_table *table, const char *cells) {
    for (md_str rest = md_str_of(cells); rest.size;) {
        md_str cell = md_str_cut(&rest, '|');
        MD_TRY(cli_table_add(report->call, table, "%.*s", MD_STR_ARG(cell)));
    }
    return MD_OK;
}

/* Adds the text that has been gathered as a cell. */
static md_status add_text(report *report, cli_table *table) {
    MD_TRY(md_text_status(report->text));
    MD_TRY(cli_table_add(report->call, table, "%.*s", MD_STR_ARG(md_text_str(report->text))));
    md_text_clear(report->text);
    return MD_OK;
}

static md_status print_section(report *report, const char *title, const cli_table *table) {
    if (table->cells.count <= table->column_count)
        return MD_OK;
    cli_print_blank();
    cli_print(report->call, "%s", title);
    return cli_table_print(report->call, table);
}

static md_status add_gap(report *report, cli_table *table, const md_gap *gap) {
    if (gap->mismatch.size)
        return add_cells(report, table, "-|-|-");
    if (isinf(gap->relative))
        return add_cells(report, table, "-|inf|inf");
    MD_TRY(cli_table_add(report->call, table, "%.8f", gap->cosine));
    MD_TRY(cli_table_add(report->call, table, "%.3g", gap->max_abs_error));
    return cli_table_add(report->call, table, "%.3g", gap->relative);
}

static void describe_gap(report *report, const md_gap *gap) {
    if (gap->mismatch.size)
        md_text_format(report->text, "on B %s", gap->mismatch.data);
    else if (gap->lost_counts[MD_SIDE_A] || gap->lost_counts[MD_SIDE_B])
        md_text_format(report->text, "%zu of %zu not finite",
                       gap->lost_counts[MD_SIDE_A] + gap->lost_counts[MD_SIDE_B], gap->count);
    else if (gap->relative > report->triage->tolerance)
        md_text_add(report->text, "differs");
}

static md_status print_nodes(report *report) {
    const md_triage *triage = report->triage;
    cli_table table = {.column_count = 6, .right_aligned = 0x1c, .indent = "  "};
    MD_TRY(add_cells(report, &table, "node|operator|cosine|largest error|relative|note"));
    for (size_t i = 0; i < triage->rows.count; i++) {
        const md_triage_row *row = triage->rows.items[i];
        MD_TRY(cli_table_add(report->call, &table, "%.*s", MD_STR_ARG(row->node->id)));
        MD_TRY(cli_table_add(report->call, &table, "%.*s", MD_STR_ARG(row->node->op)));
        MD_TRY(add_gap(report, &table, &row->gap));
        if (row->overflow > MD_OVERFLOW_INHERITED)
            md_text_add(report->text, "float16 overflow; ");
        describe_gap(report, &row->gap);
        MD_TRY(add_text(report, &table));
    }
    MD_TRY(print_section(report, "1. Every node", &table));

    table = (cli_table){.column_count = 5, .right_aligned = 0xe, .indent = "  "};
    MD_TRY(add_cells(report, &table, "output|cosine|largest error|relative|note"));
    for (size_t i = 0; i < triage->outputs.count; i++) {
        const md_triage_output *output = &triage->outputs.items[i];
        MD_TRY(cli_table_add(report->call, &table, "%.*s", MD_STR_ARG(output->name)));
        MD_TRY(add_gap(report, &table, &output->gap));
        describe_gap(report, &output->gap);
        MD_TRY(add_text(report, &table));
    }
    return print_section(report, "   The outputs, with nodes fused as in a run", &table);
}

static void describe_rerun(report *report, const md_triage_row *row) {
    if (row->rerun_obstacle.size)
        md_text_format(report->text, "unknown: %s", row->rerun_obstacle.data);
    else
        md_text_add(report->text, md_triage_makes_its_error(row) ? "made here" : "inherited");
    if (row->rerun_count > 1)
        md_text_format(report->text, ", with the %zu node%s before it", row->rerun_count - 1,
                       cli_plural(row->rerun_count - 1));
}

static md_status print_reruns(report *report) {
    cli_table table = {.column_count = 5, .right_aligned = 0xe, .indent = "  "};
    MD_TRY(add_cells(report, &table, "node|in its inputs|in the model|alone|the error is"));
    for (size_t i = 0; i < report->triage->rows.count; i++) {
        const md_triage_row *row = report->triage->rows.items[i];
        if (!row->is_rerun)
            continue;
        MD_TRY(cli_table_add(report->call, &table, "%.*s", MD_STR_ARG(row->node->id)));
        MD_TRY(cli_table_add(report->call, &table, "%.3g", row->input_error));
        MD_TRY(cli_table_add(report->call, &table, "%.3g", row->gap.relative));
        MD_TRY(row->rerun_obstacle.size
                   ? add_cells(report, &table, "-")
                   : cli_table_add(report->call, &table, "%.3g", row->made.relative));
        describe_rerun(report, row);
        MD_TRY(add_text(report, &table));
    }
    return print_section(report, "2. The worst, rerun alone on identical inputs (relative errors)",
                         &table);
}

static const char *name_or_dash(md_dtype dtype) {
    return dtype ? md_dtype_name(dtype) : "-";
}

static md_status add_placement(report *report, cli_table *table, const md_placement *placement) {
    cli_call *call = report->call;
    MD_TRY(
        cli_table_add(call, table, "%s", placement->device ? placement->device->name.data : "-"));
    MD_TRY(cli_table_add(call, table, "%s", placement->kernel ? placement->kernel : "-"));
    MD_TRY(cli_table_add(call, table, "%s", name_or_dash(placement->input)));
    MD_TRY(cli_table_add(call, table, "%s", name_or_dash(placement->accumulator)));
    MD_TRY(cli_table_add(call, table, "%s", name_or_dash(placement->output)));
    return placement->declared_error > 0
               ? cli_table_add(call, table, "%.3g", placement->declared_error)
               : add_cells(report, table, "-");
}

static md_status print_types(report *report) {
    cli_table table = {.column_count = 8, .indent = "  "};
    MD_TRY(add_cells(report, &table,
                     "node|side|device|kernel|input|accumulator|output|declared error"));
    for (size_t i = 0; i < report->triage->rows.count; i++) {
        const md_triage_row *row = report->triage->rows.items[i];
        for (int side = 0; side < MD_SIDE_COUNT && row->is_rerun; side++) {
            md_str id = side == MD_SIDE_A ? row->node->id : MD_STR("");
            MD_TRY(cli_table_add(report->call, &table, "%.*s", MD_STR_ARG(id)));
            MD_TRY(cli_table_add(report->call, &table, "%c", 'A' + side));
            MD_TRY(add_placement(report, &table, &row->placements[side]));
        }
    }
    return print_section(report, "3. Their types", &table);
}

static void name_node(report *report, const md_triage_row *row) {
    const md_node *node = row->node;
    md_text_format(report->text, "'%.*s' (%.*s", MD_STR_ARG(node->id), MD_STR_ARG(node->op));
    size_t count = node->rewrite ? node->rewrite->replaced.count : 0;
    for (size_t i = 0; count > 1 && i < count && i < MOST_NAMES_SHOWN; i++)
        md_text_format(report->text, "%s'%.*s'", i ? ", " : ", made of ",
                       MD_STR_ARG(node->rewrite->replaced.items[i]));
    md_text_add(report->text, count > MOST_NAMES_SHOWN ? ", ...)" : ")");
}

static md_status print_text(report *report) {
    MD_TRY(md_text_status(report->text));
    cli_print(report->call, "%.*s", MD_STR_ARG(md_text_str(report->text)));
    md_text_clear(report->text);
    return MD_OK;
}

static md_status print_overflow(report *report, const md_triage_row *row) {
    int side = row->overflow_side;
    md_text_format(report->text, "Float16 overflow on %s at ", report->labels[side].data);
    name_node(report, row);
    if (row->overflow == MD_OVERFLOW_RESULT)
        md_text_format(report->text, ": %zu of %zu results pass 65504, and reach %.6g.",
                       row->gap.overflow_counts[side], row->gap.count, row->gap.largest);
    else if (row->overflow == MD_OVERFLOW_INPUT)
        md_text_format(report->text, ": its input '%.*s' passes 65504, and reaches %.6g.",
                       MD_STR_ARG(row->large_input->name), row->large_input_size);
    else
        md_text_format(report->text,
                       ": its inputs and results fit, yet %zu of %zu are lost within it.",
                       row->gap.lost_counts[side], row->gap.count);
    return print_text(report);
}

static md_status print_guilt(report *report) {
    const md_triage *triage = report->triage;
    const md_triage_row *guilty = triage->guilty;
    if (triage->first) {
        md_text_add(report->text, "The first to diverge is ");
        name_node(report, triage->first);
        md_text_format(report->text, ", in the value '%.*s'.",
                       MD_STR_ARG(triage->first->value->name));
    } else {
        md_text_add(report->text, "Every node agrees, and an output does not: see whether "
                                  "--no-fusion changes that.");
    }
    MD_TRY(print_text(report));
    if (!guilty || !triage->first)
        return MD_OK;
    bool is_enough = guilty->overflow > MD_OVERFLOW_INHERITED || guilty->rerun_obstacle.size ||
                     guilty->made.relative > triage->tolerance;
    md_text_add(report->text, is_enough ? "The guilty node is "
                                        : "The error builds up: no node that was rerun passes the "
                                          "tolerance alone. The most is made by ");
    name_node(report, guilty);
    md_text_add(report->text, ".");
    return print_text(report);
}

static md_status print_verdict(report *report) {
    const md_triage *triage = report->triage;
    cli_print_blank();
    cli_print(report->call, "The sides %s a relative error of %g.",
              triage->differs ? "differ by more than" : "agree within", triage->tolerance);
    for (size_t i = 0; i < triage->rows.count; i++)
        if (triage->rows.items[i]->overflow > MD_OVERFLOW_INHERITED)
            MD_TRY(print_overflow(report, triage->rows.items[i]));
    return triage->differs ? print_guilt(report) : MD_OK;
}

static void print_sides(report *report, const cli_comparison *comparison) {
    const md_triage *triage = report->triage;
    cli_call *call = report->call;
    for (int side = 0; side < MD_SIDE_COUNT; side++) {
        md_str device = triage->devices[side];
        cli_print(call, "%c: %s%s%.*s%s", 'A' + side, comparison->sources[side].data,
                  device.size ? " on " : "", MD_STR_ARG(device),
                  triage->is_simulated[side] ? " (a simulator)" : "");
        if (triage->fallback_counts[side])
            cli_print(call, "   It declined %zu node%s; `mdconvert plan` says why",
                      triage->fallback_counts[side], cli_plural(triage->fallback_counts[side]));
    }
    if (triage->sample.size)
        cli_print(call, "On %s. Real ones may show more", triage->sample.data);
    if (triage->unmatched_count)
        cli_print(call, "The other side has nothing for %zu node%s", triage->unmatched_count,
                  cli_plural(triage->unmatched_count));
    for (size_t i = 0; i < triage->unused_files.count && i < MOST_NAMES_SHOWN; i++)
        cli_note(call, "Not used, as no one value has its name: %s",
                 triage->unused_files.items[i].data);
    if (triage->unused_files.count > MOST_NAMES_SHOWN)
        cli_note(call, "and %zu more", triage->unused_files.count - MOST_NAMES_SHOWN);
}

md_status cli_comparison_print(cli_call *call, const cli_comparison *comparison) {
    report report = {call, &comparison->triage};
    MD_TRY(md_text_create(call->arena, &report.text));
    for (int side = 0; side < MD_SIDE_COUNT; side++)
        report.labels[side] = comparison->has_one_model ? comparison->triage.devices[side]
                                                        : comparison->sources[side];
    print_sides(&report, comparison);
    MD_TRY(print_nodes(&report));
    MD_TRY(print_reruns(&report));
    MD_TRY(print_types(&report));
    return print_verdict(&report);
}
