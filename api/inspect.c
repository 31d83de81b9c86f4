#include "api/api.h"

static md_status text_of(md_arena *arena, md_str text, const char **out_text) {
    MD_TRY(md_str_copy(arena, text, &text));
    *out_text = text.data;
    return MD_OK;
}

static md_status describe_value(md_arena *arena, const md_value *value, metadef_value *out_value) {
    const md_type *type = value->fact.type;
    md_str described;
    int64_t *dims;
    MD_NEW(arena, dims, type->rank > 0 ? (size_t)type->rank : 0);
    for (int axis = 0; axis < type->rank; axis++)
        dims[axis] = md_dim_is_constant(type->dims[axis]) ? type->dims[axis].value : -1;
    MD_TRY(md_type_describe(arena, type, &described));
    *out_value = (metadef_value){.type = described.data,
                                 .has_default = value->is_input && value->initializer,
                                 .dtype = (int32_t)type->dtype,
                                 .rank = type->rank,
                                 .dims = dims};
    return text_of(arena, value->name, &out_value->name);
}

static md_status list_names(md_arena *arena, md_value *const *values, size_t count,
                            const char *const **out_names) {
    const char **names;
    MD_NEW(arena, names, count);
    for (size_t i = 0; i < count; i++)
        if (values[i])
            MD_TRY(text_of(arena, values[i]->name, &names[i]));
    *out_names = names;
    return MD_OK;
}

static md_status describe_node(md_arena *arena, const md_node *node, metadef_node *out_node) {
    *out_node =
        (metadef_node){.input_count = node->input_count, .output_count = node->output_count};
    MD_TRY(text_of(arena, node->id, &out_node->id));
    MD_TRY(text_of(arena, node->op, &out_node->op));
    MD_TRY(list_names(arena, node->inputs, node->input_count, &out_node->inputs));
    MD_TRY(list_names(arena, node->outputs, node->output_count, &out_node->outputs));
    return node->rewrite ? text_of(arena, node->rewrite->id, &out_node->rewrite) : MD_OK;
}

static md_status describe_rewrite(md_arena *arena, const md_rewrite *rewrite,
                                  metadef_record *out_record) {
    const char **replaced;
    MD_NEW(arena, replaced, rewrite->replaced.count);
    for (size_t i = 0; i < rewrite->replaced.count; i++)
        MD_TRY(text_of(arena, rewrite->replaced.items[i], &replaced[i]));
    *out_record = (metadef_record){.risk = md_risk_name(rewrite->risk),
                                   .status = md_verdict_name(rewrite->verdict),
                                   .replaced_count = rewrite->replaced.count,
                                   .replaced = replaced,
                                   .has_evidence = rewrite->evidence.is_measured,
                                   .max_abs_error = rewrite->evidence.max_abs_error,
                                   .cosine = rewrite->evidence.cosine};
    MD_TRY(text_of(arena, rewrite->id, &out_record->id));
    MD_TRY(text_of(arena, rewrite->rule, &out_record->rule));
    MD_TRY(text_of(arena, rewrite->reason, &out_record->reason));
    MD_TRY(text_of(arena, rewrite->reviewer, &out_record->reviewer));
    return text_of(arena, rewrite->comment, &out_record->comment);
}

md_status md_edition_describe(md_edition *edition) {
    md_arena *arena = &edition->arena;
    const md_model *model = edition->model;
    const md_graph *graph = model->graph;
    metadef_value value;
    metadef_node node;
    metadef_record record;
    edition->inputs.count = edition->outputs.count = 0;
    edition->nodes.count = edition->records.count = 0;
    for (size_t i = 0; i < graph->inputs.count; i++) {
        if (md_value_is_frozen(graph->inputs.items[i]))
            continue;
        MD_TRY(describe_value(arena, graph->inputs.items[i], &value));
        MD_PUSH(arena, &edition->inputs, value);
    }
    for (size_t i = 0; i < graph->exit->input_count; i++) {
        MD_TRY(describe_value(arena, graph->exit->inputs[i], &value));
        MD_PUSH(arena, &edition->outputs, value);
    }
    for (const md_node *next = graph->first; next; next = next->next) {
        MD_TRY(describe_node(arena, next, &node));
        MD_PUSH(arena, &edition->nodes, node);
    }
    for (size_t i = 0; i < model->journal.count; i++) {
        MD_TRY(describe_rewrite(arena, model->journal.items[i], &record));
        MD_PUSH(arena, &edition->records, record);
    }
    return md_str_copy(arena, model->source.format, &edition->format);
}

const char *metadef_source_format(const metadef_model *model) {
    return model->edition->format.data;
}

const metadef_value *metadef_input_at(const metadef_model *model, size_t index) {
    return index < model->edition->inputs.count ? &model->edition->inputs.items[index] : NULL;
}

const metadef_value *metadef_output_at(const metadef_model *model, size_t index) {
    return index < model->edition->outputs.count ? &model->edition->outputs.items[index] : NULL;
}

const metadef_node *metadef_node_at(const metadef_model *model, size_t index) {
    return index < model->edition->nodes.count ? &model->edition->nodes.items[index] : NULL;
}

const metadef_record *metadef_record_at(const metadef_model *model, size_t index) {
    return index < model->edition->records.count ? &model->edition->records.items[index] : NULL;
}

const char *metadef_warning_at(const metadef_model *model, size_t index) {
    return index < model->warnings.count ? model->warnings.items[index].data : NULL;
}
