#include "pipeline/migrate/line.h"

#include "base/path.h"
#include "base/text.h"
#include "formats/json_write.h"

const char *md_state_name(md_state state) {
    static const char *const names[] = {"verified", "unverified", "failed"};
    return names[state];
}

md_status md_line_create(md_arena *arena, md_line *out_line) {
    *out_line = (md_line){arena};
    return md_json_keep(arena, json_object(), &out_line->json);
}

md_status md_line_parse(md_arena *arena, md_str text, md_line *out_line) {
    *out_line = (md_line){arena, .text = text};
    return md_json_parse(arena, text, &out_line->json);
}

md_status md_line_print(md_line *line, md_str *out_text) {
    if (!line->text.size)
        MD_TRY(md_json_print(line->arena, line->json, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(6),
                             &line->text));
    *out_text = line->text;
    return MD_OK;
}

md_state md_line_state(const md_line *line) {
    md_str status = md_line_text(line, "status");
    md_state state = MD_STATE_VERIFIED;
    while (state < MD_STATE_FAILED && !md_str_is(status, md_state_name(state)))
        state++;
    return state;
}

md_status md_line_path(const md_line *line, md_str folder, const char *key, md_str *out_path) {
    *out_path = md_line_text(line, key);
    if (!out_path->size)
        return MD_OK;
    if (!md_path_stays_inside(*out_path))
        return md_error(MD_ERR_INVALID, "the path '%s' leaves '%s'", out_path->data, folder.data);
    return md_path_join(line->arena, folder, *out_path, out_path);
}

md_status md_line_set(md_line *line, const char *key, json_t *value) {
    line->text = (md_str){0};
    return md_json_set(line->arena->allocator, line->json, md_str_of(key), value);
}

md_status md_line_set_text(md_line *line, const char *key, md_str text) {
    return md_line_set(line, key,
                       text.size ? md_json_string(line->arena->allocator, text) : json_null());
}

md_status md_line_set_texts(md_line *line, const char *key, md_strs texts) {
    if (!texts.count)
        return MD_OK;
    json_t *array = json_array();
    MD_TRY(md_line_set(line, key, array));
    for (size_t i = 0; i < texts.count; i++)
        MD_TRY(md_json_append(array, md_json_string(line->arena->allocator, texts.items[i])));
    return MD_OK;
}

md_status md_line_set_edited(md_line *line, md_str reason) {
    static const char *const outdated[] = {"evidence", "against", "max_abs_error", "reproduce"};
    for (size_t i = 0; i < MD_COUNT_OF(outdated); i++)
        json_object_del(line->json, outdated[i]);
    MD_TRY(md_line_set_text(line, "status", md_str_of(md_state_name(MD_STATE_UNVERIFIED))));
    MD_TRY(md_line_set_text(line, "code", MD_STR("edited")));
    return md_line_set_text(line, "reason", reason);
}

md_status md_line_set_pending(md_line *line, const md_journal *journal) {
    size_t count = md_journal_count(journal, MD_VERDICT_PENDING);
    MD_TRY(md_line_set(line, "pending", json_integer((json_int_t)count)));
    json_object_del(line->json, "pending_rules");
    if (!count)
        return MD_OK;
    json_t *rules = json_object();
    MD_TRY(md_line_set(line, "pending_rules", rules));
    for (size_t i = 0; i < journal->count; i++) {
        md_str rule = journal->items[i]->rule;
        if (journal->items[i]->verdict == MD_VERDICT_PENDING)
            MD_TRY(md_json_set(line->arena->allocator, rules, rule,
                               json_integer(json_integer_value(md_json_get(rules, rule)) + 1)));
    }
    return MD_OK;
}
