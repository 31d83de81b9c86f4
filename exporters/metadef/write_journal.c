/* Writes the list of rewrites: a block for each that wants a decision, and a line for the rest. */
#include "exporters/metadef/writer.h"

static void write_if_given(md_yaml_writer *yaml, const char *key, md_str text) {
    if (text.size)
        md_yaml_put_str_at(yaml, key, text);
}

static void write_evidence(md_yaml_writer *yaml, const md_evidence *evidence) {
    if (!evidence->is_measured && !evidence->note.size)
        return;
    md_yaml_put_key(yaml, "evidence");
    md_yaml_begin_map(yaml, MD_YAML_FLOW);
    if (evidence->is_measured) {
        md_yaml_put_key(yaml, "max_abs_error");
        md_yaml_put_double(yaml, evidence->max_abs_error);
        md_yaml_put_key(yaml, "cosine");
        md_yaml_put_double(yaml, evidence->cosine);
    }
    write_if_given(yaml, "note", evidence->note);
    md_yaml_end(yaml);
}

static void write_rewrite(md_yaml_writer *yaml, const md_rewrite *rewrite) {
    md_yaml_begin_map(yaml, rewrite->risk == MD_RISK_HIGH ? MD_YAML_BLOCK : MD_YAML_FLOW);
    md_yaml_put_str_at(yaml, "id", rewrite->id);
    md_yaml_put_str_at(yaml, "rule", rewrite->rule);
    md_yaml_put_str_at(yaml, "risk", md_str_of(md_risk_name(rewrite->risk)));
    write_if_given(yaml, "reason", rewrite->reason);
    write_evidence(yaml, &rewrite->evidence);
    md_yaml_put_str_at(yaml, "status", md_str_of(md_verdict_name(rewrite->verdict)));
    write_if_given(yaml, "reviewer", rewrite->reviewer);
    write_if_given(yaml, "comment", rewrite->comment);
    write_if_given(yaml, "seal", rewrite->seal);
    md_yaml_put_strs_at(yaml, "replaced", &rewrite->replaced);
    write_if_given(yaml, "was", rewrite->was);
    md_yaml_end(yaml);
}

void md_metadef_write_journal(md_yaml_writer *yaml, const md_journal *journal) {
    md_yaml_begin_list(yaml, MD_YAML_BLOCK);
    for (size_t i = 0; i < journal->count; i++)
        if (journal->items[i]->risk == MD_RISK_HIGH)
            write_rewrite(yaml, journal->items[i]);
    for (size_t i = 0; i < journal->count; i++)
        if (journal->items[i]->risk != MD_RISK_HIGH)
            write_rewrite(yaml, journal->items[i]);
    md_yaml_end(yaml);
}
