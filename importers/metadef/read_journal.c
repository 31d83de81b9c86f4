/* Reads the list of rewrites. */
#include "importers/metadef/reader.h"

#include "base/suggest.h"

static md_status read_evidence(md_arena *arena, const md_yaml *map, md_evidence *evidence) {
    if (md_yaml_is_null(map))
        return MD_OK;
    MD_TRY(md_yaml_check_keys(map, "max_abs_error cosine note"));
    const md_yaml *error = md_yaml_get(map, "max_abs_error");
    const md_yaml *cosine = md_yaml_get(map, "cosine");
    evidence->is_measured = error != NULL;
    if (error)
        MD_TRY(md_yaml_to_double(error, &evidence->max_abs_error));
    if (cosine)
        MD_TRY(md_yaml_to_double(cosine, &evidence->cosine));
    return md_metadef_read_str_at(arena, map, "note", &evidence->note);
}

static md_status read_verdict(const md_yaml *item, md_verdict *out_verdict) {
    if (md_verdict_parse(md_yaml_str(item), out_verdict))
        return MD_OK;
    md_suggestion suggestion = {.typed = md_yaml_str(item)};
    for (md_verdict verdict = 0; verdict < MD_VERDICT_COUNT; verdict++)
        md_suggestion_offer(&suggestion, md_str_of(md_verdict_name(verdict)));
    return md_metadef_at(item, md_suggestion_error(&suggestion, MD_ERR_INVALID, "status"));
}

static md_status read_rewrite(md_arena *arena, const md_yaml *map, md_rewrite *rewrite) {
    const md_yaml *id;
    const md_yaml *status;
    const md_yaml *risk = md_yaml_get(map, "risk");
    MD_TRY(md_yaml_check_keys(
        map, "id rule risk reason status replaced evidence was reviewer comment seal"));
    MD_TRY(md_yaml_require(map, "id", &id));
    MD_TRY(md_yaml_require(map, "status", &status));
    rewrite->line = map->line;
    MD_TRY(md_metadef_read_str(arena, id, &rewrite->id));
    MD_TRY(read_verdict(status, &rewrite->verdict));
    if (risk && !md_risk_parse(md_yaml_str(risk), &rewrite->risk))
        return md_yaml_error(risk, "a risk is 'exact', 'low' or 'high'");
    MD_TRY(md_metadef_read_str_at(arena, map, "rule", &rewrite->rule));
    MD_TRY(md_metadef_read_str_at(arena, map, "reason", &rewrite->reason));
    MD_TRY(md_metadef_read_str_at(arena, map, "was", &rewrite->was));
    MD_TRY(md_metadef_read_str_at(arena, map, "reviewer", &rewrite->reviewer));
    MD_TRY(md_metadef_read_str_at(arena, map, "comment", &rewrite->comment));
    MD_TRY(md_metadef_read_str_at(arena, map, "seal", &rewrite->seal));
    MD_TRY(md_metadef_read_strs(arena, md_yaml_get(map, "replaced"), &rewrite->replaced));
    return read_evidence(arena, md_yaml_get(map, "evidence"), &rewrite->evidence);
}

md_status md_metadef_read_rewrites(const md_yaml *list, md_arena *arena, md_journal *out_journal) {
    *out_journal = (md_journal){0};
    for (size_t i = 0; i < md_yaml_item_count(list); i++) {
        md_rewrite *rewrite;
        MD_NEW(arena, rewrite, 1);
        MD_TRY(read_rewrite(arena, md_yaml_item(list, i), rewrite));
        MD_PUSH(arena, out_journal, rewrite);
    }
    return MD_OK;
}

md_status md_metadef_read_journal(const md_metadef_file *file, md_arena *arena,
                                  md_journal *out_journal) {
    const md_yaml *list = md_yaml_get(file->root, "rewrites");
    MD_TRY_IN(md_metadef_read_rewrites(list, arena, out_journal), "reading '%s'", file->path);
    return MD_OK;
}
