#include "importers/caffe/net.h"

#include "formats/protobuf/protobuf.h"
#include "importers/caffe/fields.h"

/* These steer training, logging or the choice of kernel, and never change a layer's result. */
static const char *const bookkeeping[] = {
    "accuracy_param",
    "bias_filler",
    "blob_share_mode",
    "blobs_lr",
    "debug_info",
    "engine",
    "filler",
    "force_nd_im2col",
    "loss_param",
    "loss_weight",
    "moving_average_fraction",
    "param",
    "phase",
    "propagate_down",
    "save_file",
    "save_output_param",
    "scale_filler",
    "stable_prod_grad",
    "visualize",
    "visualize_threshold",
    "weight_decay",
    "weight_filler",
};

static bool is_bookkeeping(md_str name) {
    for (size_t i = 0; i < MD_COUNT_OF(bookkeeping); i++)
        if (md_str_is(name, bookkeeping[i]))
            return true;
    return false;
}

bool md_caffe_is_net(md_str bytes) {
    /* Many text formats start with a name, so that alone is not enough. */
    if (md_prototext_starts_with(bytes, "name"))
        return md_str_find(bytes, MD_STR("layer")) != MD_STR_NOT_FOUND ||
               md_str_find(bytes, MD_STR("l\0a\0y\0e\0r")) != MD_STR_NOT_FOUND;
    return md_prototext_starts_with(
        bytes, "layer layers input input_shape input_dim state force_backward");
}

static bool contains(md_str text, const char *part) {
    return md_str_find(text, md_str_of(part)) != MD_STR_NOT_FOUND;
}

bool md_caffe_is_settings(md_str bytes) {
    if (md_prototext_starts_with(bytes, "net net_param train_net test_net test_iter item"))
        return true;
    /* Any layer that reads another has a bottom. */
    return !md_caffe_is_net(bytes) && !contains(bytes, "bottom:") &&
           (contains(bytes, "base_lr") || contains(bytes, "display_name"));
}

static bool has_stage(const Md__Caffe__State *state, ProtobufCBinaryData stage) {
    for (size_t i = 0; i < state->n_stage; i++)
        if (md_str_equal(md_proto_str(state->stage[i]), md_proto_str(stage)))
            return true;
    return false;
}

static bool meets(const Md__Caffe__State *state, const Md__Caffe__StateRule *rule) {
    if ((rule->has_phase && rule->phase != MD__CAFFE__PHASE__TEST) ||
        (rule->has_min_level && state->level < rule->min_level) ||
        (rule->has_max_level && state->level > rule->max_level))
        return false;
    for (size_t i = 0; i < rule->n_stage; i++)
        if (!has_stage(state, rule->stage[i]))
            return false;
    for (size_t i = 0; i < rule->n_not_stage; i++)
        if (has_stage(state, rule->not_stage[i]))
            return false;
    return true;
}

static bool is_included(const Md__Caffe__Net *net, const Md__Caffe__Layer *layer) {
    static const Md__Caffe__State no_state = MD__CAFFE__STATE__INIT;
    const Md__Caffe__State *state = net->state ? net->state : &no_state;
    for (size_t i = 0; i < layer->n_exclude; i++)
        if (meets(state, layer->exclude[i]))
            return false;
    for (size_t i = 0; i < layer->n_include; i++)
        if (meets(state, layer->include[i]))
            return true;
    return layer->n_include == 0;
}

static md_status find_field(const md_prototext *message, const char *name,
                            const md_prototext **out_field) {
    *out_field = NULL;
    for (const md_prototext *field = message->fields; field; field = field->next) {
        if (!md_str_is(field->name, name))
            continue;
        if (*out_field)
            return md_error(MD_ERR_INVALID, "line %u: '%s' is given twice", field->line, name);
        *out_field = field;
    }
    return MD_OK;
}

static md_status read_type(const md_prototext *text, md_caffe_layer *layer) {
    const md_prototext *type;
    MD_TRY(find_field(text, "type", &type));
    if (!type || type->kind == MD_PROTOTEXT_MESSAGE || type->text.size == 0)
        return md_error(MD_ERR_INVALID, "line %u: it has no type", text->line);
    layer->type = md_caffe_type_find(type->text, type->kind == MD_PROTOTEXT_WORD);
    layer->type_name = layer->type ? md_str_of(layer->type->name) : type->text;
    return MD_OK;
}

static md_status bind_parameters(md_arena *arena, const md_prototext *text, md_caffe_layer *layer,
                                 md_caffe_fields *out_unknown) {
    static const md_prototext nothing = {.kind = MD_PROTOTEXT_MESSAGE};
    const md_prototext *given;
    MD_TRY(find_field(text, layer->type->field, &given));
    if (given && given->kind != MD_PROTOTEXT_MESSAGE)
        return md_error(MD_ERR_INVALID, "line %u: '%s' takes a message", given->line,
                        layer->type->field);
    ProtobufCMessage *parameters;
    MD_TRY(
        md_prototext_bind(arena, given ? given : &nothing, layer->type->parameters, &parameters));
    layer->parameters = parameters;
    return md_caffe_add_known(arena, parameters, &layer->attrs, out_unknown);
}

static md_status add_record(md_arena *arena, const md_caffe_fields *fields, const char *name,
                            md_attrs *attrs, md_str *out_first_name) {
    if (fields->count == 0)
        return MD_OK;
    md_attrs record = {0};
    *out_first_name = fields->items[0]->name;
    MD_TRY(md_caffe_add_unknown(arena, fields, &record));
    return md_attrs_add_record(arena, attrs, name, record);
}

/* A parameter that we do not know may change what the layer computes. It goes into a record,
 * which no rule takes. */
static md_status read_fields(md_arena *arena, const md_prototext *text, md_caffe_layer *layer) {
    const char *own_field = layer->type ? layer->type->field : NULL;
    md_caffe_fields within = {0}, unknown = {0}, beside = {0}, meta = {0};
    if (own_field)
        MD_TRY(bind_parameters(arena, text, layer, &within));
    for (size_t i = 0; i < within.count; i++)
        MD_PUSH(arena, is_bookkeeping(within.items[i]->name) ? &meta : &unknown, within.items[i]);
    for (size_t i = 0; i < layer->message->base.n_unknown_fields; i++) {
        const md_prototext *field = md_prototext_unknown(&layer->message->base, i);
        if (md_str_is(field->name, "type") || md_str_is(field->name, own_field))
            continue;
        /* Caffe ignores the parameters of other types. */
        if (is_bookkeeping(field->name) ||
            (layer->type && (layer->type->is_input || md_caffe_field_has_type(field->name))))
            MD_PUSH(arena, &meta, field);
        else
            MD_PUSH(arena, &beside, field);
    }
    MD_TRY(md_caffe_add_unknown(arena, &meta, &layer->meta));
    if (!layer->type)
        return md_caffe_add_unknown(arena, &beside, &layer->attrs);
    MD_TRY(add_record(arena, &unknown, "unknown_parameters", &layer->attrs, &layer->unknown_field));
    return add_record(arena, &beside, "ignored", &layer->meta, &layer->unknown_sibling);
}

static md_status read_layer(md_arena *arena, const md_prototext *text, md_caffe_net *net) {
    if (text->kind != MD_PROTOTEXT_MESSAGE)
        return md_error(MD_ERR_INVALID, "line %u: a layer takes braces", text->line);
    const md_prototext *inner;
    MD_TRY(find_field(text, "layer", &inner));
    if (inner)
        return md_error(MD_ERR_UNSUPPORTED,
                        "line %u: a layer within a layer. If no brace is missing, this is Caffe's "
                        "first form, which its upgrade_net_proto_text brings up to date",
                        inner->line);
    ProtobufCMessage *bound;
    MD_TRY(md_prototext_bind(arena, text, &md__caffe__layer__descriptor, &bound));
    md_caffe_layer layer = {.message = (const Md__Caffe__Layer *)bound, .line = text->line};
    layer.name = md_proto_str(layer.message->name);
    if (!is_included(net->message, layer.message)) {
        MD_PUSH(arena, &net->excluded, layer.name);
        return MD_OK;
    }
    MD_TRY_IN(read_type(text, &layer), "layer '%.*s'", MD_STR_ARG(layer.name));
    MD_TRY_IN(read_fields(arena, text, &layer), "layer '%.*s'", MD_STR_ARG(layer.name));
    MD_PUSH(arena, &net->layers, layer);
    return MD_OK;
}

md_status md_caffe_net_read(md_arena *arena, md_str bytes, md_caffe_net *out_net) {
    const md_prototext *text;
    ProtobufCMessage *bound;
    MD_TRY(md_prototext_parse(arena, bytes, &text));
    MD_TRY(md_prototext_bind(arena, text, &md__caffe__net__descriptor, &bound));
    *out_net = (md_caffe_net){.message = (const Md__Caffe__Net *)bound};
    md_caffe_fields others = {0};
    for (size_t i = 0; i < bound->n_unknown_fields; i++) {
        const md_prototext *field = md_prototext_unknown(bound, i);
        if (md_str_is(field->name, "layer") || md_str_is(field->name, "layers"))
            MD_TRY(read_layer(arena, field, out_net));
        else
            MD_PUSH(arena, &others, field);
    }
    if (out_net->layers.count == 0)
        return md_error(MD_ERR_INVALID, "it has no layer for the TEST phase");
    return md_caffe_add_unknown(arena, &others, &out_net->meta);
}

bool md_caffe_net_is_deployable(const md_caffe_net *net) {
    bool has_input = net->message->n_input > 0;
    for (size_t i = 0; i < net->layers.count; i++) {
        const md_caffe_layer *layer = &net->layers.items[i];
        has_input = has_input || (layer->type && layer->type->is_input && layer->parameters);
    }
    return has_input;
}

md_caffe_needs md_caffe_layer_needs(const md_caffe_layer *layer) {
    if (!layer->type || !layer->type->needs)
        return (md_caffe_needs){0};
    return layer->type->needs(&layer->attrs, layer->message->n_bottom);
}
