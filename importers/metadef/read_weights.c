/* Finds the weights that belong to a YAML, and takes the source, notes and recipe from them. */
#include "importers/metadef/reader.h"

#include "base/file.h"
#include "base/path.h"
#include "ir/opdef/user.h"

typedef struct search {
    md_metadef_reader *reader;
    bool knows_hash;
    uint64_t hash;
    md_str found_path;
} search;

static md_status try_file(search *search, md_str path) {
    md_weights *weights = &search->reader->weights;
    if (md_file_kind_of(path.data) == MD_FILE_ABSENT)
        return md_error(MD_ERR_NOT_FOUND,
                        "the weights file '%s' is missing; it must stay beside the YAML",
                        path.data);
    MD_TRY(md_weights_open(search->reader->arena, path.data, weights));
    if (search->knows_hash && weights->hash != search->hash)
        return md_error(MD_ERR_MISMATCH,
                        "the weights file '%s' is stale: it comes from another conversion than "
                        "the YAML; restore the one that belongs to it, or convert the source again",
                        path.data);
    search->found_path = path;
    return MD_OK;
}

/* A write that was interrupted has left the weights under their staged name. */
static md_status try_staged(search *search, md_str path) {
    md_arena *scratch = search->reader->scratch;
    if (md_file_kind_of(path.data) != MD_FILE_ABSENT)
        MD_TRY(md_file_real_path(scratch, path.data, &path));
    MD_TRY(md_weights_staged_path(scratch, path, search->hash, &path));
    return try_file(search, path);
}

/* Where the YAML is a link, its weights may lie beside the link or beside its target. */
static md_status find_file(search *search, md_str name) {
    const md_source *source = &search->reader->model->source;
    const md_str folders[] = {source->folder, source->linked_folder};
    md_status first_failure = MD_OK;
    for (size_t attempt = 0; attempt < 2 * MD_COUNT_OF(folders); attempt++) {
        md_str path;
        md_status status = md_path_join(search->reader->scratch, folders[attempt / 2], name, &path);
        if (!status)
            status = (attempt % 2 ? try_staged : try_file)(search, path);
        if (!status || md_status_code(status) == MD_ERR_MEMORY) {
            md_status_free(first_failure);
            return status;
        }
        if (first_failure)
            md_status_free(status);
        else
            first_failure = status;
    }
    return first_failure;
}

static md_status index_notes(md_metadef_reader *reader) {
    const md_yaml *documents;
    MD_TRY(md_yaml_parse(reader->scratch, reader->weights.notes, &documents));
    const md_yaml *notes = documents->count ? documents->items : NULL;
    MD_TRY(md_yaml_expect(notes, MD_YAML_MAP));
    for (size_t i = 0; notes && i < notes->count; i++) {
        md_place place;
        if (!md_metadef_parse_hex(md_yaml_str(md_yaml_key(notes, i)), &place))
            return md_yaml_error(md_yaml_key(notes, i), "expected a hash");
        MD_TRY(md_word_map_put(&reader->notes, reader->scratch, place, md_yaml_value(notes, i)));
    }
    return MD_OK;
}

static md_status read_recipe(md_metadef_reader *reader) {
    md_attrs stored = {0};
    md_attrs *recipe = &reader->model->recipe;
    MD_TRY(md_metadef_read_meta(reader, md_place_in(0, "recipe"), NULL, NULL, &stored));
    /* A rewritten graph stands as it is, so what made it is what replay must do again. Only a
     * change of opset is the last step either way. */
    for (size_t i = 0; i < recipe->count; i++)
        if (!reader->model->is_rewritten || md_str_is(recipe->items[i].name, "opset"))
            MD_TRY(md_attrs_set(reader->arena, &stored, recipe->items[i]));
    *recipe = stored;
    /* The nodes are read by their definitions, so a user's must be known first. */
    return md_opdefs_sync_recipe(reader->model);
}

static md_status load(md_metadef_reader *reader) {
    MD_TRY(md_weights_verify(&reader->weights, reader->scratch));
    MD_TRY(md_weights_load_source(&reader->weights, &reader->model->source));
    MD_TRY_IN(index_notes(reader), "its notes");
    return read_recipe(reader);
}

md_status md_metadef_read_weights(md_metadef_reader *reader, const md_yaml *root) {
    const md_yaml *item = md_yaml_get(root, "weights");
    const md_yaml *digits = md_yaml_get(root, "weights_xxh3");
    search search = {reader, digits != NULL};
    md_str name;
    MD_TRY(md_metadef_read_str(reader->scratch, item, &name));
    if (!md_path_stays_inside(name))
        return md_yaml_error(item, "the path '%s' leaves the model's folder", name.data);
    if (!reader->model->source.folder.size)
        return md_yaml_error(item, "a YAML that names weights must be read from a folder");
    if (digits && !md_metadef_parse_hex(md_yaml_str(digits), &search.hash))
        return md_yaml_error(digits, "expected 16 hexadecimal digits for 'weights_xxh3'");
    MD_TRY(find_file(&search, name));
    reader->has_weights = true;
    MD_TRY_IN(load(reader), "the weights file '%s'", search.found_path.data);
    return MD_OK;
}
