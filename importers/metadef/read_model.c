/* Reads the top of a metadef file. */
#include "importers/metadef/reader.h"

#include "base/file.h"
#include "base/path.h"
#include "base/unicode.h"

#include <strings.h>

static md_status parse(md_arena *arena, md_str text, const md_yaml **out_root) {
    if (md_str_starts_with(text, "version https://git-lfs"))
        return md_error(MD_ERR_INVALID, "it is a Git LFS pointer; get it with `git lfs pull`");
    const md_yaml *documents;
    MD_TRY(md_yaml_parse(arena, text, &documents));
    if (!documents->count)
        return md_error(MD_ERR_INVALID, "the file is empty, but for comments and blank lines");
    if (documents->count > 1)
        return md_yaml_error(&documents->items[1], "a second document starts here; keep just one");
    const md_yaml *root = *out_root = documents->items;
    int version = MD_METADEF_VERSION;
    MD_TRY(md_yaml_expect(root, MD_YAML_MAP));
    MD_TRY(md_metadef_read_version_at(root, "metadef", &version));
    if (version != MD_METADEF_VERSION)
        return md_error(MD_ERR_UNSUPPORTED,
                        "it is in version %d of the format, and this mdconvert reads version %d",
                        version, MD_METADEF_VERSION);
    return MD_OK;
}

/* Every binary model format has a control character among its first bytes. */
static bool is_binary(md_str text) {
    md_str start = md_str_slice(text, 0, 16);
    for (size_t i = 0; i < start.size; i++)
        if ((uint8_t)start.data[i] < '\t')
            return true;
    return false;
}

md_status md_metadef_open(md_arena *arena, const char *path, md_metadef_file *out_file) {
    md_str bytes;
    out_file->path = path;
    MD_TRY(md_file_map(arena, path, &bytes));
    MD_TRY_IN(md_unicode_to_utf8(arena, bytes, &out_file->text), "reading '%s'", path);
    if (is_binary(out_file->text))
        return md_error(MD_ERR_INVALID,
                        "'%s' is no YAML; give the one that `mdconvert MODEL -o model.yaml` writes",
                        path);
    MD_TRY_IN(parse(arena, out_file->text, &out_file->root), "reading '%s'", path);
    return MD_OK;
}

/* Leaves `opsets` alone if the map states none. */
static md_status read_opsets(md_arena *arena, const md_yaml *map, md_opsets *opsets) {
    const md_yaml *list = md_yaml_get(map, "opsets");
    if (!list && !md_yaml_get(map, "opset"))
        return MD_OK;
    *opsets = (md_opsets){0};
    if (md_yaml_get(map, "opset")) {
        MD_PUSH(arena, opsets, (md_opset){MD_STR("")});
        MD_TRY(md_metadef_read_version_at(map, "opset", &opsets->items[0].version));
    }
    for (size_t i = 0; i < md_yaml_item_count(list); i++) {
        const md_yaml *entry = md_yaml_item(list, i);
        const md_yaml *version;
        md_opset opset = {0};
        MD_TRY(md_yaml_check_keys(entry, "domain version"));
        MD_TRY(md_yaml_require(entry, "version", &version));
        MD_TRY(md_metadef_read_str_at(arena, entry, "domain", &opset.domain));
        MD_TRY(md_metadef_read_version_at(entry, "version", &opset.version));
        MD_PUSH(arena, opsets, opset);
    }
    return MD_OK;
}

static md_status read_function(md_metadef_reader *reader, const md_yaml *map) {
    md_arena *arena = reader->arena;
    md_function *function;
    const md_yaml *op;
    const md_yaml *body;
    MD_NEW(arena, function, 1);
    MD_TRY(md_yaml_check_keys(map, "op overload opset opsets parameters defaults graph"));
    MD_TRY(md_yaml_require(map, "op", &op));
    MD_TRY(md_yaml_require(map, "graph", &body));
    MD_TRY(md_metadef_read_str(arena, op, &function->op));
    MD_TRY(md_metadef_read_str_at(arena, map, "overload", &function->overload));
    MD_TRY(md_metadef_read_strs(arena, md_yaml_get(map, "parameters"), &function->parameters));
    for (size_t i = 0; i < reader->model->opsets.count; i++)
        MD_PUSH(arena, &function->opsets, reader->model->opsets.items[i]);
    MD_TRY(read_opsets(arena, map, &function->opsets));
    md_place place = md_place_of_function(function);
    reader->opsets = &function->opsets;
    MD_TRY(md_metadef_read_attrs(reader, md_yaml_get(map, "defaults"), (md_attrs_context){place},
                                 &function->defaults));
    MD_TRY(md_metadef_read_graph(reader, body, md_place_in(place, "graph"), NULL, &function->body));
    reader->opsets = &reader->model->opsets;
    MD_TRY(md_metadef_read_meta(reader, place, NULL, NULL, &function->meta));
    return md_metadef_at(map, md_model_add_function(reader->model, function));
}

static md_status read_history(md_metadef_reader *reader, const md_yaml *root) {
    md_model *model = reader->model;
    MD_TRY(md_metadef_read_rewrites(md_yaml_get(root, "rewrites"), reader->arena, &model->journal));
    for (size_t i = 0; i < model->journal.count; i++) {
        const md_rewrite *rewrite = model->journal.items[i];
        if (!md_map_get(&reader->rewrites, rewrite->id))
            MD_TRY(md_map_put(&reader->rewrites, reader->scratch, rewrite->id, rewrite));
    }
    model->is_rewritten = md_yaml_get(root, "rewrites") != NULL;
    if (md_yaml_get(root, "rewritten"))
        MD_TRY(md_yaml_to_bool(md_yaml_get(root, "rewritten"), &model->is_rewritten));
    model->is_reread = md_yaml_get(root, "weights") != NULL;
    if (!md_metadef_parse_hex(md_yaml_str(md_yaml_get(root, "graph_xxh3")), &model->pristine_hash))
        model->pristine_hash = 0;
    uint64_t count;
    if (md_parse_uint(md_yaml_str(md_yaml_get(md_yaml_get(root, "summary"), "source_nodes")),
                      &count))
        model->source_node_count = count;
    return MD_OK;
}

static md_status read_source(md_metadef_reader *reader, const md_yaml *root) {
    md_source *source = &reader->model->source;
    reader->is_typed_by_hand = !md_yaml_get(root, "weights");
    if (reader->is_typed_by_hand) {
        md_str bytes;
        source->format = MD_STR("metadef");
        return md_source_open(source, source->entry, &bytes);
    }
    if (reader->use == MD_WITH_WEIGHTS)
        return md_metadef_read_weights(reader, root);
    const md_yaml *stated = md_yaml_get(root, "source");
    *source = (md_source){.arena = source->arena};
    MD_TRY(md_metadef_read_str_at(reader->arena, stated, "file", &source->entry));
    return md_metadef_read_str_at(reader->arena, stated, "format", &source->format);
}

static md_status read_model(md_metadef_reader *reader, const md_yaml *root) {
    md_model *model = reader->model;
    const md_yaml *functions = md_yaml_get(root, "functions");
    const md_yaml *graph;
    MD_TRY(md_yaml_check_keys(
        root,
        "metadef source weights weights_xxh3 graph_xxh3 summary rewritten needs rules plugins "
        "verified ir_version opset opsets graph functions rewrites"));
    MD_TRY(md_yaml_require(root, "graph", &graph));
    MD_TRY(read_history(reader, root));
    MD_TRY(read_source(reader, root));
    MD_TRY(md_metadef_read_version_at(root, "ir_version", &model->ir_version));
    MD_TRY(md_opsets_set(reader->arena, &model->opsets, MD_STR(""), MD_DEFAULT_OPSET));
    MD_TRY(read_opsets(reader->arena, root, &model->opsets));
    if (reader->is_typed_by_hand && !md_opsets_version(&model->opsets, MD_STR("")))
        MD_TRY(md_opsets_set(reader->arena, &model->opsets, MD_STR(""), MD_DEFAULT_OPSET));
    MD_TRY(md_metadef_read_meta(reader, md_place_in(0, "model"), root, md_metadef_model_keys,
                                &model->meta));
    for (size_t i = 0; i < md_yaml_item_count(functions); i++) {
        const md_yaml *op = md_yaml_get(md_yaml_item(functions, i), "op");
        MD_TRY(md_map_put(&reader->allowed_ops, reader->scratch, md_yaml_str(op), op));
    }
    MD_TRY(md_metadef_read_graph(reader, graph, md_place_in(0, "graph"), NULL, &model->graph));
    for (size_t i = 0; i < md_yaml_item_count(functions); i++)
        MD_TRY(read_function(reader, md_yaml_item(functions, i)));
    return MD_OK;
}

typedef md_status (*reading)(md_metadef_reader *reader, const md_yaml *root);

static md_status with_reader(md_model *model, md_weights_use use, reading read,
                             const md_yaml *root) {
    md_arena scratch;
    md_arena_init(&scratch, model->arena.allocator);
    scratch.progress = model->arena.progress;
    md_metadef_reader reader = {model, &model->arena, &scratch, use, .opsets = &model->opsets};
    md_status status = read(&reader, root);
    md_arena_deinit(&scratch);
    return status;
}

static md_status read_checked_model(md_metadef_reader *reader, const md_yaml *root) {
    MD_TRY(read_model(reader, root));
    return md_import_finish(reader->model);
}

md_status md_metadef_read_model(const md_metadef_file *file, md_weights_use use, md_model *model) {
    MD_TRY(md_source_locate(&model->source, file->path));
    MD_TRY_IN(with_reader(model, use, read_checked_model, file->root), "reading '%s'", file->path);
    return MD_OK;
}

md_status md_metadef_read_source(const md_metadef_file *file, md_model *model) {
    MD_TRY(md_source_locate(&model->source, file->path));
    MD_TRY_IN(with_reader(model, MD_WITH_WEIGHTS, read_source, file->root), "reading '%s'",
              file->path);
    return MD_OK;
}

static md_status parse_and_read(md_metadef_reader *reader, const md_yaml *root) {
    const md_source *source = &reader->model->source;
    md_str bytes;
    MD_TRY(md_source_peek(source, reader->scratch, source->entry, &bytes));
    MD_TRY(parse(reader->scratch, bytes, &root));
    md_file_release_pages(reader->scratch, bytes);
    return read_model(reader, root);
}

static md_status import(md_model *model) {
    return with_reader(model, MD_WITH_WEIGHTS, parse_and_read, NULL);
}

static bool is_text(md_str start) {
    if (md_str_starts_with(start, "\xFF\xFE") || md_str_starts_with(start, "\xFE\xFF"))
        return true;
    for (size_t i = 0; i < start.size; i++)
        if ((uint8_t)start.data[i] < ' ' && (!start.data[i] || !strchr("\t\r\n", start.data[i])))
            return false;
    return start.size > 0;
}

/* Any text that is named as YAML is taken, so that its mistakes are reported by line. */
static bool recognises(const md_source *source, md_str bytes) {
    md_str start = md_str_slice(bytes, 0, 4096);
    md_str extension = md_path_extension(source->entry);
    if (extension.size &&
        (!strncasecmp(extension.data, ".yaml", 6) || !strncasecmp(extension.data, ".yml", 5)))
        return is_text(md_str_slice(start, 0, 64));
    if (md_str_starts_with(start, "\xEF\xBB\xBF"))
        start = md_str_slice(start, 3, start.size);
    for (md_str rest = start; rest.size;) {
        md_str line = md_str_cut(&rest, '\n');
        if (md_str_starts_with(line, "metadef:") || md_str_starts_with(line, "graph:"))
            return is_text(start);
    }
    return false;
}

const md_importer md_metadef_importer = {"metadef", recognises, import};
