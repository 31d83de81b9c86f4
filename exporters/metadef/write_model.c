/* Puts a metadef file together, and replaces the pair on the disk. */
#include "exporters/metadef/writer.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/path.h"
#include "ir/walk.h"

#include <errno.h>
#include <stdio.h>

static void write_opsets(md_yaml_writer *yaml, const md_opsets *opsets) {
    if (opsets->count == 1 && !opsets->items[0].domain.size) {
        md_yaml_put_int_at(yaml, "opset", opsets->items[0].version);
        return;
    }
    md_yaml_put_key(yaml, "opsets");
    md_yaml_begin_list(yaml, MD_YAML_BLOCK);
    for (size_t i = 0; i < opsets->count; i++) {
        md_yaml_begin_map(yaml, MD_YAML_FLOW);
        md_yaml_put_str_at(yaml, "domain", opsets->items[i].domain);
        md_yaml_put_int_at(yaml, "version", opsets->items[i].version);
        md_yaml_end(yaml);
    }
    md_yaml_end(yaml);
}

static md_status write_function(md_metadef_writer *writer, const md_function *function) {
    md_yaml_writer *yaml = writer->yaml;
    md_place place = md_place_of_function(function);
    writer->opsets = &function->opsets;
    md_yaml_begin_map(yaml, MD_YAML_BLOCK);
    md_yaml_put_str_at(yaml, "op", function->op);
    if (function->overload.size)
        md_yaml_put_str_at(yaml, "overload", function->overload);
    write_opsets(yaml, &function->opsets);
    if (function->parameters.count)
        md_yaml_put_strs_at(yaml, "parameters", &function->parameters);
    if (function->defaults.count) {
        md_yaml_put_key(yaml, "defaults");
        MD_TRY(md_metadef_write_attrs(writer, &function->defaults, (md_attrs_owner){place}));
    }
    md_yaml_put_key(yaml, "graph");
    MD_TRY(md_metadef_write_graph(writer, function->body, md_place_in(place, "graph"), NULL));
    md_yaml_end(yaml);
    writer->opsets = &writer->model->opsets;
    return md_metadef_write_meta(writer, &function->meta, place, NULL);
}

static void write_summary(md_yaml_writer *yaml, const md_model *model) {
    md_yaml_put_key(yaml, "summary");
    md_yaml_begin_map(yaml, MD_YAML_FLOW);
    md_yaml_put_int_at(yaml, "source_nodes", (int64_t)model->source_node_count);
    md_yaml_put_int_at(yaml, "nodes", (int64_t)md_graph_total_nodes(model->graph));
    md_yaml_put_int_at(yaml, "pending",
                       (int64_t)md_journal_count(&model->journal, MD_VERDICT_PENDING));
    md_yaml_end(yaml);
}

static void begin_section(md_yaml_writer *yaml, const char *key) {
    md_yaml_put_blank_line(yaml);
    md_yaml_put_key(yaml, key);
}

/* All from the summary on. What stands before it depends on the weights. */
static md_status write_body(md_metadef_writer *writer) {
    const md_model *model = writer->model;
    md_yaml_writer *yaml = writer->yaml;
    md_yaml_begin_map(yaml, MD_YAML_BLOCK);
    write_summary(yaml, model);
    size_t start = yaml->text->size + 1;
    if (!model->is_rewritten) {
        md_yaml_put_key(yaml, "rewritten");
        md_yaml_put_plain(yaml, "false");
    }
    if (model->ir_version)
        md_yaml_put_int_at(yaml, "ir_version", model->ir_version);
    write_opsets(yaml, &model->opsets);
    MD_TRY(md_metadef_write_meta(writer, &model->meta, md_place_in(0, "model"),
                                 md_metadef_model_keys));
    MD_TRY(md_metadef_write_meta(writer, &model->recipe, md_place_in(0, "recipe"), NULL));
    begin_section(yaml, "graph");
    MD_TRY(md_metadef_write_graph(writer, model->graph, md_place_in(0, "graph"), NULL));
    if (model->functions.count) {
        begin_section(yaml, "functions");
        md_yaml_begin_list(yaml, MD_YAML_BLOCK);
        for (size_t i = 0; i < model->functions.count; i++)
            MD_TRY_IN(write_function(writer, model->functions.items[i]), "function '%.*s'",
                      MD_STR_ARG(model->functions.items[i]->op));
        md_yaml_end(yaml);
    }
    md_str text = md_str_slice(md_text_str(yaml->text), start, yaml->text->size);
    writer->pristine_hash = model->is_reread ? model->pristine_hash : md_hash(text);
    begin_section(yaml, "rewrites");
    md_metadef_write_journal(yaml, &model->journal);
    md_yaml_end(yaml);
    MD_TRY(md_text_status(writer->spelling));
    return md_yaml_writer_finish(yaml);
}

static md_status write_head(md_metadef_writer *writer, md_str weights_name, uint64_t weights_hash) {
    md_yaml_writer *yaml = writer->yaml;
    md_yaml_begin_map(yaml, MD_YAML_BLOCK);
    md_yaml_put_int_at(yaml, "metadef", MD_METADEF_VERSION);
    md_yaml_put_key(yaml, "source");
    md_yaml_begin_map(yaml, MD_YAML_FLOW);
    md_yaml_put_str_at(yaml, "file", writer->model->source.entry);
    md_yaml_put_str_at(yaml, "format", writer->model->source.format);
    md_yaml_end(yaml);
    md_yaml_put_str_at(yaml, "weights", weights_name);
    md_digits digits = md_metadef_hash_digits(weights_hash);
    md_yaml_put_str_at(yaml, "weights_xxh3", md_str_of(digits.text));
    digits = md_metadef_hash_digits(writer->pristine_hash);
    md_yaml_put_str_at(yaml, "graph_xxh3", md_str_of(digits.text));
    md_yaml_end(yaml);
    return md_yaml_writer_finish(yaml);
}

/* A note may hold what has notes of its own, so the list grows as it is written. */
static md_status write_notes(md_metadef_writer *writer) {
    md_yaml_begin_map(writer->yaml, MD_YAML_BLOCK);
    for (size_t i = 0; i < writer->notes.count; i++) {
        md_note note = writer->notes.items[i];
        md_digits digits = md_metadef_hash_digits(note.place);
        md_yaml_put_key_str(writer->yaml, md_str_of(digits.text));
        md_attrs_owner owner = {.place = md_place_in(note.place, "note")};
        MD_TRY(md_metadef_write_attrs(writer, &note.attrs, owner));
    }
    md_yaml_end(writer->yaml);
    return md_yaml_writer_finish(writer->yaml);
}

static md_status start_text(md_metadef_writer *writer, md_text **out_text) {
    MD_TRY(md_text_create(writer->scratch, out_text));
    MD_NEW(writer->scratch, writer->yaml, 1);
    writer->yaml->text = *out_text;
    return MD_OK;
}

typedef struct file_pair {
    md_output *yaml, *weights;
    md_str weights_path;
    uint64_t weights_hash;
} file_pair;

static md_status create_output(md_metadef_writer *writer, const char *path,
                               md_output **out_output) {
    if (md_source_includes_path(&writer->model->source, path))
        return md_error(MD_ERR_INVALID, "writing '%s' would overwrite the source", path);
    MD_TRY(md_output_create(writer->scratch, path, out_output));
    if (writer->options.is_durable)
        md_output_make_durable(*out_output);
    return MD_OK;
}

static md_status follow_link(md_arena *arena, md_str *path) {
    return md_file_is_link(path->data) && md_file_kind_of(path->data) == MD_FILE_REGULAR
               ? md_file_real_path(arena, path->data, path)
               : MD_OK;
}

static md_status create_pair(md_metadef_writer *writer, const char *path, file_pair *pair) {
    MD_TRY(create_output(writer, path, &pair->yaml));
    md_str target = md_str_of(path);
    MD_TRY(follow_link(writer->scratch, &target));
    MD_TRY(md_str_join(writer->scratch, md_path_without_extension(target), "",
                       MD_STR(MD_WEIGHTS_SUFFIX), &pair->weights_path));
    return create_output(writer, pair->weights_path.data, &pair->weights);
}

/* A reader also looks under the staged name, so a kill between any two steps leaves a pair. */
static md_status commit_pair(md_arena *scratch, const file_pair *pair) {
    md_str final = pair->weights_path;
    md_str staged;
    MD_TRY(follow_link(scratch, &final));
    MD_TRY(md_weights_staged_path(scratch, final, pair->weights_hash, &staged));
    MD_TRY(md_output_flush(pair->yaml));
    bool was_staged = md_file_kind_of(staged.data) != MD_FILE_ABSENT;
    MD_TRY(md_output_allow_undo(pair->yaml));
    MD_TRY(md_output_commit_as(pair->weights, staged.data));
    md_status status = md_output_commit(pair->yaml);
    if (!status && rename(staged.data, final.data) != 0) {
        int error = errno;
        if (!md_output_undo(pair->yaml))
            return md_error_errno(
                error,
                "the new YAML is in place, but its weights cannot be renamed from '%s' to '%s'",
                staged.data, final.data);
        status = md_error_errno(error, "cannot write '%s'", final.data);
    }
    if (status && !was_staged)
        (void)remove(staged.data);
    return status;
}

static size_t room_for(size_t name_bytes, const md_tensor *tensor) {
    return tensor->count > MD_METADEF_MOST_INLINE ? md_weights_header_room(name_bytes, tensor) : 0;
}

static size_t header_room(const md_graph *graph) {
    size_t room = 0;
    for (const md_value *value = graph->first_constant; value; value = value->next_constant)
        room += room_for(value->name.size, value->initializer);
    for (const md_node *node = graph->first; node; node = node->next) {
        for (size_t i = 0; i < node->attrs.count; i++) {
            const md_attr *attr = &node->attrs.items[i];
            for (size_t j = 0; j < md_attr_count(attr, MD_ATTR_TENSOR); j++)
                room += room_for(node->id.size + attr->name.size, attr->tensors[j]);
            for (size_t j = 0; j < md_attr_count(attr, MD_ATTR_GRAPH); j++)
                room += header_room(attr->graphs[j]);
        }
    }
    return room;
}

/* `weights` is NULL where only the text is wanted. */
static md_status render_body(md_metadef_writer *writer, md_output *weights, md_text **out_body) {
    MD_TRY(md_text_create(writer->scratch, &writer->spelling));
    MD_TRY(md_weights_writer_create(writer->scratch, &writer->model->source, &writer->weights));
    if (weights && md_weights_is_large(writer->weights))
        MD_TRY(md_weights_start(writer->weights, weights, header_room(writer->model->graph)));
    MD_TRY(start_text(writer, out_body));
    return write_body(writer);
}

static md_status write_text(md_metadef_writer *writer, md_str head, md_str body,
                            md_output *output) {
    if (writer->options.revise) {
        MD_TRY(md_str_join(writer->scratch, head, "", body, &body));
        MD_TRY(writer->options.revise(writer->options.context, writer->scratch, &body));
    } else {
        md_output_write(output, head);
    }
    md_output_write(output, body);
    return MD_OK;
}

static md_status write_pair(md_metadef_writer *writer, const char *path) {
    file_pair pair;
    md_text *body;
    md_text *notes;
    md_text *head;
    MD_TRY(create_pair(writer, path, &pair));
    MD_TRY(render_body(writer, pair.weights, &body));
    MD_TRY(start_text(writer, &notes));
    MD_TRY(write_notes(writer));
    MD_TRY(md_weights_write(writer->weights, md_text_str(notes), pair.weights, &pair.weights_hash));
    MD_TRY(start_text(writer, &head));
    MD_TRY(write_head(writer, md_path_name(pair.weights_path), pair.weights_hash));
    MD_TRY(write_text(writer, md_text_str(head), md_text_str(body), pair.yaml));
    MD_TRY(md_file_require_unchanged(&writer->model->arena));
    return commit_pair(writer->scratch, &pair);
}

md_status md_export_metadef(const md_model *model, const char *path, md_metadef_options options) {
    md_arena scratch;
    md_arena_init(&scratch, model->arena.allocator);
    md_metadef_writer writer = {model, options, &scratch, .opsets = &model->opsets};
    md_status status = write_pair(&writer, path);
    md_arena_deinit(&scratch);
    return status;
}

md_status md_metadef_render(const md_model *model, md_arena *arena, md_metadef_options options,
                            md_str *out_text) {
    md_metadef_writer writer = {model, options, arena, .opsets = &model->opsets};
    md_text *body;
    MD_TRY(render_body(&writer, NULL, &body));
    *out_text = md_text_str(body);
    return MD_OK;
}
