/* What the parts of the metadef writer share. */
#ifndef MD_EXPORTERS_METADEF_WRITER_H
#define MD_EXPORTERS_METADEF_WRITER_H

#include "exporters/metadef/metadef.h"
#include "formats/metadef/spelling.h"
#include "formats/metadef/weights.h"
#include "formats/yaml_writer.h"
#include "ir/opdef.h"
#include "ir/scope.h"

enum { MD_METADEF_MOST_INLINE = 16 }; /* The elements of a tensor that stands in the YAML. */

typedef struct md_note {
    md_place place;
    md_attrs attrs;
} md_note;

typedef struct md_metadef_writer {
    const md_model *model;
    md_metadef_options options;
    md_arena *scratch;
    md_yaml_writer *yaml;
    md_text *spelling; /* For text that is put together before it is written. */
    md_weights_writer *weights;
    const md_opsets *opsets; /* The model's, or those of the function that is being written. */
    MD_VEC(md_note) notes;
    uint64_t pristine_hash; /* Of the text between the summary and the rewrites, before any edit. */
} md_metadef_writer;

/* Whose attributes are being written. All but the place may be left out. */
typedef struct md_attrs_owner {
    md_place place;
    md_str name;
    const md_opdef *def;
    const md_scope *scope; /* What its subgraphs may read. */
} md_attrs_owner;

/* Each of these writes one value. */
MD_MUST_USE md_status md_metadef_write_graph(md_metadef_writer *writer, const md_graph *graph,
                                             md_place place, const md_scope *outer);
MD_MUST_USE md_status md_metadef_write_attrs(md_metadef_writer *writer, const md_attrs *attrs,
                                             md_attrs_owner owner);
/* Whether a number stands in quotes, since some tools would change it as they save the file. */
bool md_metadef_needs_quotes(const md_tensor *tensor, size_t index);
void md_metadef_write_element(md_yaml_writer *yaml, const md_tensor *tensor, size_t index);
void md_metadef_write_journal(md_yaml_writer *yaml, const md_journal *journal);

/* Each of these writes keys into a map that is open. */
MD_MUST_USE md_status md_metadef_write_tensor(md_metadef_writer *writer, const md_tensor *tensor,
                                              md_place place, md_str name);
MD_MUST_USE md_status md_metadef_write_type(md_metadef_writer *writer, const md_type *type,
                                            md_place place);
/* Those of `shown_keys`, and files the rest as a note. `meta` and `shown_keys` may be NULL. */
MD_MUST_USE md_status md_metadef_write_meta(md_metadef_writer *writer, const md_attrs *meta,
                                            md_place place, const char *const *shown_keys);

#endif
