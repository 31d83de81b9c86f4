#include "cli/explain.h"

#include "cli/print.h"

typedef MD_VEC(md_near_misses *) miss_groups;

static md_status group_misses(md_arena *arena, const md_near_misses *misses, miss_groups *groups) {
    md_map by_cause = {0};
    for (size_t i = 0; i < misses->count; i++) {
        md_str cause;
        MD_TRY(md_str_join(arena, misses->items[i].rule, " ", misses->items[i].condition, &cause));
        md_near_misses *group = md_map_get(&by_cause, cause);
        if (!group) {
            MD_NEW(arena, group, 1);
            MD_PUSH(arena, groups, group);
            MD_TRY(md_map_put(&by_cause, arena, cause, group));
        }
        MD_PUSH(arena, group, misses->items[i]);
    }
    return MD_OK;
}

static md_status print_nodes(cli_call *call, md_text *line, const md_strs *ids) {
    md_text_clear(line);
    for (size_t i = 0; i < ids->count; i++) {
        md_text_add(line, i == 0 ? "  at " : i == 1 ? ", with " : ", ");
        md_text_add_str(line, ids->items[i]);
    }
    MD_TRY(md_text_status(line));
    cli_print(call, "%.*s", MD_STR_ARG(md_text_str(line)));
    return MD_OK;
}

md_status cli_print_near_misses(cli_call *call, const md_near_misses *misses) {
    miss_groups groups = {0};
    md_text *line;
    MD_TRY(group_misses(call->arena, misses, &groups));
    MD_TRY(md_text_create(call->arena, &line));
    for (size_t i = 0; i < groups.count; i++) {
        const md_near_misses *group = groups.items[i];
        cli_print(call, "%.*s: %.*s", MD_STR_ARG(group->items[0].rule),
                  MD_STR_ARG(group->items[0].condition));
        for (size_t j = 0; j < group->count; j++)
            MD_TRY(print_nodes(call, line, &group->items[j].nodes));
    }
    cli_note(call, "%zu near miss%s", misses->count, misses->count == 1 ? "" : "es");
    return MD_OK;
}
