/* Gives both sides the same inputs: from files, from among the dumped tensors, or made up. */
#include "pipeline/compare/work.h"
#include "pipeline/samples.h"

static md_status make_up(md_triage_work *work, const md_graph *graph) {
    md_model_samples samples;
    md_convert_options options = *work->options->samples;
    options.effort = MD_EFFORT_OF_A_RUN;
    MD_TRY(md_samples_collect(work->arena, graph, &options, &samples));
    if (!samples.list.count)
        return md_error(MD_ERR_UNSUPPORTED, "no inputs were given, and none could be made up: %.*s",
                        MD_STR_ARG(samples.obstacle));
    const md_model_sample *sample = &samples.list.items[0];
    work->inputs[MD_SIDE_A] = sample->inputs;
    return md_str_format(work->arena, &work->triage->sample, "seeded random inputs%s%.*s",
                         sample->label.size ? " with " : "", MD_STR_ARG(sample->label));
}

/* A dump of an input may be in the device's type and layout too. */
static md_status take_from_folder(md_triage_work *work, const md_value *input, md_object *object) {
    const md_object *dumped = md_map_get(&work->record, input->name);
    if (!dumped || object->kind != MD_TYPE_UNKNOWN)
        return MD_OK;
    *object = *dumped;
    const md_type *type = input->fact.type;
    int64_t count;
    if (md_type_count(type, &count)) {
        int64_t dims[MD_MAX_RANK];
        for (int axis = 0; axis < type->rank; axis++)
            dims[axis] = type->dims[axis].value;
        md_tensor like = {.rank = type->rank, .dims = dims, .count = (size_t)count};
        MD_TRY(md_triage_unblock(work->arena, &like, object));
    }
    return md_object_retype(work->arena, type->dtype, object);
}

static md_status complete(md_triage_work *work, int side) {
    return md_run_complete_inputs(work->arena, work->options->models[side]->graph,
                                  work->inputs[side], &work->inputs[side]);
}

static md_status gather_first(md_triage_work *work, const md_graph *graph) {
    const md_triage_options *options = work->options;
    MD_TRY(md_run_read_inputs(work->arena, graph, &options->files, &work->inputs[MD_SIDE_A]));
    md_object *inputs = work->inputs[MD_SIDE_A];
    if (options->against.size) {
        for (size_t i = 0; i < graph->inputs.count; i++)
            MD_TRY(take_from_folder(work, graph->inputs.items[i], &inputs[i]));
        MD_TRY_IN(complete(work, MD_SIDE_A),
                  "the inputs that '%s' was dumped on must be in it, or be given",
                  options->against.data);
        return MD_OK;
    }
    bool lacks_any = false;
    for (size_t i = 0; i < graph->inputs.count; i++)
        lacks_any |= !graph->inputs.items[i]->initializer;
    if (lacks_any && !options->files.folder.size && !options->files.arguments.count)
        MD_TRY(make_up(work, graph));
    return complete(work, MD_SIDE_A);
}

/* By name, or else by position. */
static md_status share_with_second(md_triage_work *work, const md_graph *first,
                                   const md_graph *second) {
    md_map by_name = {0};
    for (size_t i = 0; i < first->inputs.count; i++)
        MD_TRY(md_map_put(&by_name, work->arena, first->inputs.items[i]->name,
                          &work->inputs[MD_SIDE_A][i]));
    bool shares_names = false;
    for (size_t i = 0; i < second->inputs.count; i++)
        shares_names |= md_map_get(&by_name, second->inputs.items[i]->name) != NULL;
    MD_NEW(work->arena, work->inputs[MD_SIDE_B], second->inputs.count);
    for (size_t i = 0; i < second->inputs.count; i++) {
        const md_value *input = second->inputs.items[i];
        const md_object *object = md_map_get(&by_name, input->name);
        if (!shares_names && i < first->inputs.count)
            object = &work->inputs[MD_SIDE_A][i];
        if (object)
            work->inputs[MD_SIDE_B][i] = *object;
        MD_TRY(md_object_retype(work->arena, input->fact.type->dtype, &work->inputs[MD_SIDE_B][i]));
    }
    MD_TRY_IN(complete(work, MD_SIDE_B), "giving the second model the first one's inputs");
    return MD_OK;
}

md_status md_triage_gather_inputs(md_triage_work *work) {
    md_model *const *models = work->options->models;
    MD_TRY(gather_first(work, models[MD_SIDE_A]->graph));
    if (!models[MD_SIDE_B] || models[MD_SIDE_B] == models[MD_SIDE_A]) {
        work->inputs[MD_SIDE_B] = work->inputs[MD_SIDE_A];
        return MD_OK;
    }
    return share_with_second(work, models[MD_SIDE_A]->graph, models[MD_SIDE_B]->graph);
}
