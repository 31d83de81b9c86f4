#include "importers/caffe/caffe.h"

#include "formats/protobuf/protobuf.h"
#include "importers/caffe/pairing.h"
#include "importers/caffe/weights.h"
#include "ir/names.h"

enum { IMAGE_RANK = 4 };

/* Layers may overwrite a blob, so one name stands for a series of values. */
typedef struct blob {
    md_str name;
    md_value *value; /* The latest. */
    bool is_read;    /* Whether a layer has read the latest. Those that none has are the outputs. */
} blob;

typedef struct importer {
    md_model *model;
    md_arena *arena;
    md_caffe_pair pair;
    md_caffe_net net;
    md_caffe_weights weights;
    md_map blob_by_name;
    MD_VEC(blob *) blobs;
    bool lacks_weights;
} importer;

static md_status write_blob(importer *self, md_str name, md_value **out_value) {
    blob *target = md_map_get(&self->blob_by_name, name);
    if (name.size == 0)
        return md_error(MD_ERR_INVALID, "a blob has no name");
    if (!target) {
        MD_NEW(self->arena, target, 1);
        MD_TRY(md_map_put(&self->blob_by_name, self->arena, name, target));
        MD_PUSH(self->arena, &self->blobs, target);
    }
    MD_TRY(md_value_create(self->arena, self->model->graph, name, out_value));
    *target = (blob){name, *out_value, false};
    return MD_OK;
}

static md_status add_input(importer *self, md_str name, int rank, const int64_t *sizes) {
    if (md_map_get(&self->blob_by_name, name))
        return md_error(MD_ERR_INVALID, "blob '%.*s' is defined twice", MD_STR_ARG(name));
    md_dim dims[MD_MAX_RANK];
    for (int i = 0; i < rank; i++)
        dims[i] = sizes && sizes[i] > 0 ? md_dim_of(sizes[i]) : md_dim_unknown();
    md_value *value;
    md_port port = {0};
    MD_TRY(write_blob(self, name, &value));
    MD_TRY(md_model_claim_name(self->model, name, &value->name));
    MD_TRY(md_type_tensor(self->arena, MD_FLOAT32, rank, dims, &port.declared));
    /* An input that nothing reads, such as a label, is no result. */
    ((blob *)md_map_get(&self->blob_by_name, name))->is_read = true;
    return md_graph_add_input(self->model->graph, value, port);
}

static md_status add_shaped_input(importer *self, md_str name, const Md__Caffe__Shape *shape) {
    if (shape && shape->n_dim > MD_MAX_RANK)
        return md_error(MD_ERR_LIMIT, "input '%.*s' has more than %d axes", MD_STR_ARG(name),
                        MD_MAX_RANK);
    return add_input(self, name, shape ? (int)shape->n_dim : MD_RANK_UNKNOWN,
                     shape ? shape->dim : NULL);
}

static md_status add_net_inputs(importer *self) {
    const Md__Caffe__Net *net = self->net.message;
    if (net->n_input_dim > 0 && net->n_input_dim != IMAGE_RANK * net->n_input)
        return md_error(MD_ERR_INVALID, "each input needs four input_dim, and %zu have %zu",
                        net->n_input, net->n_input_dim);
    if (net->n_input_shape > 0 && net->n_input_shape != net->n_input)
        return md_error(MD_ERR_INVALID, "each input needs one input_shape, and %zu have %zu",
                        net->n_input, net->n_input_shape);
    for (size_t i = 0; i < net->n_input; i++) {
        md_str name = md_proto_str(net->input[i]);
        if (net->n_input_dim > 0)
            MD_TRY(add_input(self, name, IMAGE_RANK, &net->input_dim[IMAGE_RANK * i]));
        else
            MD_TRY(add_shaped_input(self, name, net->n_input_shape ? net->input_shape[i] : NULL));
    }
    return MD_OK;
}

static md_status add_input_layer(importer *self, const md_caffe_layer *layer) {
    const Md__Caffe__Input *input = (const Md__Caffe__Input *)layer->parameters;
    size_t top_count = layer->message->n_top;
    if (input->n_shape > 1 && input->n_shape != top_count)
        return md_error(MD_ERR_INVALID, "it has %zu shapes for %zu tops", input->n_shape,
                        top_count);
    for (size_t i = 0; i < top_count; i++)
        MD_TRY(add_shaped_input(self, md_proto_str(layer->message->top[i]),
                                input->n_shape ? input->shape[i % input->n_shape] : NULL));
    return MD_OK;
}

/* The first top is a batch of pictures, and any other their labels. */
static md_status add_data_layer(importer *self, const md_caffe_layer *layer) {
    static const char *const size_names[IMAGE_RANK] = {"batch_size", "channels", "height", "width"};
    int64_t sizes[IMAGE_RANK];
    for (size_t i = 0; i < IMAGE_RANK; i++)
        sizes[i] = md_attr_int(md_attrs_find(&layer->attrs, size_names[i]), 0);
    for (size_t i = 0; i < layer->message->n_top; i++) {
        bool is_picture = i == 0 && !md_str_is(layer->type_name, "HDF5Data");
        MD_TRY(add_input(self, md_proto_str(layer->message->top[i]),
                         is_picture ? IMAGE_RANK : MD_RANK_UNKNOWN, sizes));
    }
    return md_model_warn(self->model,
                         "layer '%.*s' reads data, so its tops become inputs; give them with any "
                         "transform_param already applied",
                         MD_STR_ARG(layer->name));
}

static md_status connect_blobs(importer *self, const md_caffe_layer *layer, md_node *node) {
    const Md__Caffe__Layer *message = layer->message;
    for (size_t i = 0; i < message->n_bottom; i++) {
        md_str name = md_proto_str(message->bottom[i]);
        blob *bottom = md_map_get(&self->blob_by_name, name);
        if (!bottom)
            return md_error(MD_ERR_INVALID, "no layer before it writes its bottom '%.*s'",
                            MD_STR_ARG(name));
        bottom->is_read = true;
        md_node_set_input(node, i, bottom->value);
    }
    for (size_t i = 0; i < message->n_top; i++) {
        md_str name = md_proto_str(message->top[i]);
        bool is_in_place =
            i < message->n_bottom && md_str_equal(name, md_proto_str(message->bottom[i]));
        if (!is_in_place && md_map_get(&self->blob_by_name, name))
            return md_error(MD_ERR_INVALID,
                            "its top '%.*s' is already written, and is not its bottom",
                            MD_STR_ARG(name));
        md_value *value;
        MD_TRY(write_blob(self, name, &value));
        md_node_set_output(node, i, value);
    }
    return MD_OK;
}

static md_status find_blobs(importer *self, const md_caffe_layer *layer,
                            md_caffe_blobs *out_blobs) {
    if (self->pair.weights_name.size == 0 && layer->message->n_blobs == 0) {
        self->lacks_weights |= md_caffe_layer_needs(layer).count > 0;
        return MD_OK;
    }
    if (self->pair.weights_name.size == 0)
        return md_caffe_layer_blobs(self->arena, layer, &self->weights, out_blobs);
    MD_TRY_IN(md_caffe_layer_blobs(self->arena, layer, &self->weights, out_blobs),
              "it does not fit '%.*s'", MD_STR_ARG(self->pair.weights_name));
    return MD_OK;
}

static md_status warn_of_unknown_fields(importer *self, const md_caffe_layer *layer) {
    if (layer->unknown_field.size > 0)
        MD_TRY(md_model_warn(self->model,
                             "layer '%.*s' stays as it is: we do not know what '%.*s' does to it",
                             MD_STR_ARG(layer->name), MD_STR_ARG(layer->unknown_field)));
    if (layer->unknown_sibling.size > 0)
        MD_TRY(md_model_warn(self->model, "layer '%.*s': '%.*s' is taken to have no effect",
                             MD_STR_ARG(layer->name), MD_STR_ARG(layer->unknown_sibling)));
    return MD_OK;
}

/* A node reads the layer's bottoms, and then its blobs. */
static md_status add_node(importer *self, const md_caffe_layer *layer) {
    md_graph *graph = self->model->graph;
    size_t bottom_count = layer->message->n_bottom;
    md_caffe_blobs blobs = {0};
    md_str op;
    md_node *node;
    MD_TRY(find_blobs(self, layer, &blobs));
    MD_TRY(md_str_join(self->arena, MD_STR("caffe"), ".", layer->type_name, &op));
    MD_TRY(md_node_create(self->arena, graph, op, 0, bottom_count + blobs.count,
                          layer->message->n_top, &node));
    node->name = layer->name;
    node->attrs = layer->attrs;
    node->meta = layer->meta;
    node->line = layer->line;
    MD_TRY(connect_blobs(self, layer, node));
    for (size_t i = 0; i < blobs.count; i++) {
        md_str name;
        md_value *value;
        MD_TRY(md_str_format(self->arena, &name, "blob_%zu", i));
        MD_TRY(md_str_join(self->arena, layer->name, "/", name, &name));
        MD_TRY(md_value_create(self->arena, graph, name, &value));
        MD_TRY(md_value_set_constant(self->arena, value, blobs.items[i]));
        md_graph_add_constant(value);
        md_node_set_input(node, bottom_count + i, value);
    }
    md_node_attach(node, NULL);
    return warn_of_unknown_fields(self, layer);
}

static md_status add_layer(importer *self, const md_caffe_layer *layer) {
    if (!layer->type || !layer->type->is_input)
        return add_node(self, layer);
    if (layer->type->parameters == &md__caffe__input__descriptor)
        return add_input_layer(self, layer);
    return add_data_layer(self, layer);
}

static bool keeps_name(const importer *self, const md_value *value) {
    return ((const blob *)md_map_get(&self->blob_by_name, value->name))->value == value;
}

/* A blob's name goes to its last value, which is what Caffe shows under it after a run.
 * The earlier ones add their layer's name. */
static md_status name_values(importer *self) {
    md_model *model = self->model;
    md_values overwritten = {0};
    for (md_node *node = model->graph->first; node; node = node->next) {
        for (size_t i = 0; i < node->output_count; i++) {
            md_value *value = node->outputs[i];
            if (keeps_name(self, value))
                MD_TRY(md_model_claim_name(model, value->name, &value->name));
            else
                MD_PUSH(self->arena, &overwritten, value);
        }
    }
    for (size_t i = 0; i < overwritten.count; i++) {
        md_value *value = overwritten.items[i];
        MD_TRY(md_str_join(self->arena, value->name, "@", value->producer->name, &value->name));
        MD_TRY(md_model_claim_name(model, value->name, &value->name));
    }
    for (md_value *value = model->graph->first_constant; value; value = value->next_constant)
        MD_TRY(md_model_claim_name(model, value->name, &value->name));
    return MD_OK;
}

static md_status set_outputs(importer *self) {
    md_values outputs = {0};
    for (size_t i = 0; i < self->blobs.count; i++)
        if (!self->blobs.items[i]->is_read)
            MD_PUSH(self->arena, &outputs, self->blobs.items[i]->value);
    return md_graph_set_outputs(self->model->graph, outputs.items, NULL, outputs.count);
}

static md_status build_graph(importer *self) {
    md_caffe_net *net = &self->net;
    MD_TRY(md_caffe_net_read(self->arena, self->pair.net_bytes, net));
    md_str name = md_proto_str(net->message->name);
    MD_TRY(md_graph_create(self->model, name.size ? name : MD_STR("net"), &self->model->graph));
    md_graph *graph = self->model->graph;
    graph->meta = net->meta;
    if (net->excluded.count > 0)
        MD_TRY(md_attrs_add_strings(self->arena, &graph->meta, "excluded_layers",
                                    net->excluded.items, net->excluded.count));
    MD_TRY(add_net_inputs(self));
    for (size_t i = 0; i < net->layers.count; i++) {
        const md_caffe_layer *layer = &net->layers.items[i];
        MD_TRY_IN(add_layer(self, layer), "line %u: layer '%.*s'", layer->line,
                  MD_STR_ARG(layer->name));
    }
    MD_TRY(name_values(self));
    return set_outputs(self);
}

static md_status import(md_model *model) {
    importer self = {.model = model, .arena = &model->arena};
    const md_caffe_pair *pair = &self.pair;
    MD_TRY(md_caffe_pair_open(model, &self.pair));
    MD_TRY_IN(md_caffe_weights_read(self.arena, pair->weights_bytes, &self.weights), "'%.*s'",
              MD_STR_ARG(pair->weights_name));
    if (md_str_equal(pair->net_name, model->source.entry))
        MD_TRY(build_graph(&self));
    else
        MD_TRY_IN(build_graph(&self), "'%.*s'", MD_STR_ARG(pair->net_name));
    if (self.lacks_weights)
        return md_model_warn(model, "no .caffemodel lies beside it, so the layers that need "
                                    "weights stay as they are; --caffemodel names one elsewhere");
    return MD_OK;
}

static bool recognises(const md_source *source, md_str bytes) {
    /* Whatever has that name is taken, so that its mistakes are reported by line. */
    return md_str_ends_with(source->entry, ".prototxt") || md_caffe_is_net(bytes) ||
           md_caffe_is_weights(bytes);
}

const md_importer md_caffe_importer = {"caffe", recognises, import};
