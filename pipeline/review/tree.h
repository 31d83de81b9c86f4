/* A metadef file as a tree and as text, for the jobs that compare or patch it. */
#ifndef MD_PIPELINE_REVIEW_TREE_H
#define MD_PIPELINE_REVIEW_TREE_H

#include "base/number.h"
#include "formats/yaml_writer.h"
#include "importers/metadef/metadef.h"

/* Parses text that we wrote, which is borrowed. */
MD_MUST_USE md_status md_tree_parse(md_arena *arena, md_str text, md_metadef_file *out_file);

/* Of the meaning alone: style, the order of keys and the spelling of numbers do not count. */
uint64_t md_tree_hash(const md_yaml *node);
bool md_tree_equal(const md_yaml *a, const md_yaml *b); /* Accepts NULL. */
/* The id or the name that an item of a list goes by. Empty if it has neither. */
md_str md_tree_identity(const md_yaml *item);

/* The nodes and constants of a graph and of all graphs within it. Empty when zeroed. */
typedef struct md_census {
    MD_VEC(const md_yaml *) node_list;
    md_map nodes;     /* By id. */
    md_map constants; /* By name. Of several with one name, the outermost. */
} md_census;

MD_MUST_USE md_status md_tree_take_census(md_arena *arena, const md_yaml *graph, md_census *census);

/* What our writer wrote comes out as the same text, without any comments. */
void md_tree_write(md_yaml_writer *writer, const md_yaml *node);
MD_MUST_USE md_status md_tree_writer_create(md_arena *arena, md_yaml_writer **out_writer);

/* Whether a top-level key describes the conversion, and not the model. */
bool md_tree_is_bookkeeping(md_str key);
/* True only if the model in the file is exactly as the rules left it. */
MD_MUST_USE md_status md_tree_is_pristine(md_arena *arena, const md_metadef_file *file,
                                          bool *out_is_pristine);
/* What `graph_xxh3` should say of a text as we write it, given from its summary on. */
md_digits md_tree_graph_digits(md_str body);

typedef struct md_lines {
    md_str text;
    MD_VEC(size_t) starts; /* Of each line, and then the end of the text. */
} md_lines;

MD_MUST_USE md_status md_lines_index(md_arena *arena, md_str text, md_lines *out_lines);
md_str md_lines_get(const md_lines *lines, uint32_t line); /* From 1, without its line break. */

typedef struct md_span {
    size_t start, end;
} md_span;

/* The bytes of a node, without the white space that may end it. */
md_span md_lines_span(const md_lines *lines, const md_yaml *node);

#endif
