#include "importers/caffe/pairing.h"

#include "base/file.h"
#include "base/number.h"
#include "base/path.h"
#include "importers/caffe/weights.h"

/* What speaks for a candidate, the weightiest first. */
enum { FITS, IS_DEPLOYABLE, HAS_SAME_STEM, FITTING_LAYERS, IS_CALLED_DEPLOY, MERIT_COUNT };

typedef struct candidate {
    md_str name;
    bool is_something_else;
    size_t merits[MERIT_COUNT];
} candidate;

typedef MD_VEC(candidate) candidates;

/* One half is given, and each candidate in turn is read as the other. */
typedef struct search {
    md_model *model;
    md_arena scratch, trial;
    bool wants_weights;
    md_caffe_net net;
    md_caffe_weights weights;
} search;

static bool has_same_stem(md_str a, md_str b) {
    return md_str_equal(md_path_without_extension(a), md_path_without_extension(b));
}

static bool has_likely_name(md_str name, bool wants_weights) {
    md_str extension = md_path_extension(name);
    if (md_str_starts_with(name, "._")) /* The resource forks in archives from macOS. */
        return false;
    if (wants_weights)
        return md_str_is(extension, ".caffemodel") || md_str_is(extension, ".model");
    return md_str_is(extension, ".prototxt") || md_str_ends_with(name, ".prototxt.txt") ||
           md_str_is(extension, ".pt") || md_str_is(extension, ".proto");
}

/* Under one of Caffe's own extensions even a damaged file counts, so that its fault is told. */
static bool is_something_else(md_str name, md_str bytes, bool wants_weights) {
    if (wants_weights)
        return !md_str_ends_with(name, ".caffemodel") && !md_caffe_is_weights(bytes);
    if (md_str_ends_with(name, ".prototxt") || md_str_ends_with(name, ".prototxt.txt"))
        return md_caffe_is_settings(bytes);
    return !md_caffe_is_net(bytes);
}

static md_status weigh(search *self, candidate *one) {
    md_str bytes;
    MD_TRY(md_source_peek(&self->model->source, &self->trial, one->name, &bytes));
    one->is_something_else = is_something_else(one->name, bytes, self->wants_weights);
    if (self->wants_weights)
        MD_TRY(md_caffe_weights_read(&self->trial, bytes, &self->weights));
    else
        MD_TRY(md_caffe_net_read(&self->trial, bytes, &self->net));
    size_t learning_count = 0;
    for (size_t i = 0; i < self->net.layers.count; i++) {
        const md_caffe_layer *layer = &self->net.layers.items[i];
        if (md_caffe_layer_needs(layer).count == 0)
            continue;
        md_caffe_blobs blobs;
        md_status status = md_caffe_layer_blobs(&self->trial, layer, &self->weights, &blobs);
        learning_count++;
        one->merits[FITTING_LAYERS] += status == MD_OK;
        MD_TRY(md_status_forgive(status));
    }
    one->merits[FITS] = learning_count > 0 && one->merits[FITTING_LAYERS] == learning_count;
    one->merits[IS_DEPLOYABLE] = one->merits[FITS] && md_caffe_net_is_deployable(&self->net);
    one->merits[IS_CALLED_DEPLOY] = md_str_find(one->name, MD_STR("deploy")) != MD_STR_NOT_FOUND;
    return MD_OK;
}

static int compare_merits(const candidate *a, const candidate *b) {
    for (size_t i = 0; i < MERIT_COUNT; i++)
        if (a->merits[i] != b->merits[i])
            return a->merits[i] > b->merits[i] ? 1 : -1;
    return 0;
}

static md_status find_best(search *self, candidates *out_best) {
    const md_source *source = &self->model->source;
    md_strs names;
    MD_TRY(md_source_list(source, &self->scratch, MD_STR(""), &names));
    for (size_t i = 0; i < names.count; i++) {
        candidate one = {names.items[i]};
        if (md_str_equal(one.name, source->entry) ||
            !has_likely_name(one.name, self->wants_weights))
            continue;
        /* A file that cannot be read has no other merit, and its fault shows if it still wins. */
        one.merits[HAS_SAME_STEM] = has_same_stem(one.name, source->entry);
        MD_TRY(md_status_forgive(weigh(self, &one)));
        md_arena_reset(&self->trial);
        if (one.is_something_else && !one.merits[FITS])
            continue;
        int order = out_best->count > 0 ? compare_merits(&one, &out_best->items[0]) : 1;
        if (order > 0)
            out_best->count = 0;
        if (order >= 0)
            MD_PUSH(&self->scratch, out_best, one);
    }
    return MD_OK;
}

/* A solver names its snapshots PREFIX_iter_N.caffemodel. */
static bool split_snapshot(md_str name, md_str *out_prefix, uint64_t *out_iteration) {
    md_str stem = md_path_without_extension(name);
    size_t bar = md_str_find_last(stem, '_');
    *out_prefix = md_str_slice(stem, 0, bar);
    return md_str_ends_with(*out_prefix, "_iter") && bar != MD_STR_NOT_FOUND &&
           md_parse_uint(md_str_slice(stem, bar + 1, stem.size), out_iteration);
}

/* NULL unless they are all snapshots of one run. */
static const candidate *latest_snapshot(const candidates *best) {
    const candidate *latest = NULL;
    md_str run = {0};
    uint64_t most = 0;
    for (size_t i = 0; i < best->count; i++) {
        md_str prefix;
        uint64_t iteration;
        if (!split_snapshot(best->items[i].name, &prefix, &iteration) ||
            (latest && !md_str_equal(prefix, run)))
            return NULL;
        if (!latest || iteration > most) {
            latest = &best->items[i];
            run = prefix;
            most = iteration;
        }
    }
    return latest;
}

static md_status choose(search *self, md_str bytes, md_str *out_name) {
    if (self->wants_weights)
        MD_TRY(md_caffe_net_read(&self->scratch, bytes, &self->net));
    else
        MD_TRY(md_caffe_weights_read(&self->scratch, bytes, &self->weights));
    candidates best = {0};
    MD_TRY(find_best(self, &best));
    if (best.count == 0)
        return MD_OK;
    const candidate *chosen = &best.items[0];
    /* Where none fits, importing the closest tells which layer is at fault. */
    if (best.count > 1 && chosen->merits[FITS]) {
        chosen = latest_snapshot(&best);
        if (!chosen)
            return md_error(MD_ERR_INVALID,
                            "both '%.*s' and '%.*s' fit it: give the .prototxt as the model, and "
                            "the weights with --caffemodel",
                            MD_STR_ARG(best.items[0].name), MD_STR_ARG(best.items[1].name));
        MD_TRY(md_model_warn(
            self->model, "took '%.*s', the latest of %zu snapshots; --caffemodel chooses another",
            MD_STR_ARG(chosen->name), best.count));
    }
    return md_str_copy(&self->model->arena, chosen->name, out_name);
}

static md_status open_partner(md_model *model, md_str bytes, bool wants_weights, md_str *out_name,
                              md_str *out_bytes) {
    search self = {.model = model, .wants_weights = wants_weights};
    md_arena_init(&self.scratch, model->arena.allocator);
    md_arena_init(&self.trial, model->arena.allocator);
    md_status status = choose(&self, bytes, out_name);
    md_arena_deinit(&self.trial);
    md_arena_deinit(&self.scratch);
    if (status || out_name->size == 0)
        return status;
    return md_source_open(&model->source, *out_name, out_bytes);
}

/* The user's choice may lie anywhere. It is stored, and reverted, beside the .prototxt. */
static md_status open_named(md_model *model, md_str path, md_caffe_pair *pair) {
    md_source *source = &model->source;
    pair->weights_name = md_path_name(path);
    MD_TRY(md_str_copy(&model->arena, path, &path));
    md_attrs_remove(&model->recipe, "caffemodel");
    MD_TRY(md_attrs_add_string(&model->arena, &model->recipe, "caffemodel", pair->weights_name));
    bool is_stored = source->folder.size == 0, is_bare = pair->weights_name.size == path.size;
    if (is_stored || (is_bare && md_file_kind_of(path.data) == MD_FILE_ABSENT))
        return md_source_open(source, pair->weights_name, &pair->weights_bytes);
    MD_TRY(md_file_map(&model->arena, path.data, &pair->weights_bytes));
    MD_TRY(md_source_add(source, pair->weights_name, pair->weights_bytes));
    source->files.items[source->files.count - 1].path = path;
    return MD_OK;
}

md_status md_caffe_pair_open(md_model *model, md_caffe_pair *out_pair) {
    md_str entry = model->source.entry, bytes;
    md_str named = md_attr_string(md_attrs_find(&model->recipe, "caffemodel"));
    MD_TRY(md_source_open(&model->source, entry, &bytes));
    if (md_caffe_is_net(bytes) || !md_caffe_is_weights(bytes)) {
        if (md_caffe_is_settings(bytes))
            return md_error(MD_ERR_INVALID,
                            "it holds a Caffe solver's settings or a map of labels: "
                            "give the net's .prototxt, or its .caffemodel");
        *out_pair = (md_caffe_pair){.net_name = entry, .net_bytes = bytes};
        if (named.size > 0)
            return open_named(model, named, out_pair);
        return open_partner(model, bytes, true, &out_pair->weights_name, &out_pair->weights_bytes);
    }
    if (named.size > 0)
        return md_error(MD_ERR_USAGE, "--caffemodel goes with a .prototxt, and this holds weights");
    *out_pair = (md_caffe_pair){.weights_name = entry, .weights_bytes = bytes};
    MD_TRY(open_partner(model, bytes, false, &out_pair->net_name, &out_pair->net_bytes));
    if (out_pair->net_name.size == 0)
        return md_error(MD_ERR_NOT_FOUND,
                        "these are Caffe weights, and no net's .prototxt lies beside them: give "
                        "that as the model, and this file with --caffemodel");
    return MD_OK;
}
