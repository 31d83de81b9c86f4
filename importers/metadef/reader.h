/* What the parts of the metadef reader share. The model never borrows from the YAML tree. */
#ifndef MD_IMPORTERS_METADEF_READER_H
#define MD_IMPORTERS_METADEF_READER_H

#include "formats/metadef/spelling.h"
#include "formats/metadef/weights.h"
#include "importers/metadef/metadef.h"
#include "ir/opdef.h"
#include "ir/scope.h"

typedef struct md_metadef_reader {
    md_model *model;
    md_arena *arena; /* The model's. */
    md_arena *scratch;
    md_weights_use use;
    bool has_weights, is_typed_by_hand;
    md_weights weights;
    md_word_map notes;       /* Their YAML, by place. */
    md_map rewrites, nodes;  /* By id. */
    md_map allowed_ops;      /* Those without a definition: functions, and others met so far. */
    md_strs known_ops;       /* Empty until a suggestion is needed. */
    const md_opsets *opsets; /* The model's, or those of the function that is being read. */
    int depth;
    /* By serial: the type that stands beside an input or a result. */
    MD_VEC(const md_type *) shown_types;
} md_metadef_reader;

/* Whose attributes are being read. All but the place may be left out. */
typedef struct md_attrs_context {
    md_place place;
    const md_opdef *def;
    const md_scope *scope; /* What its subgraphs may read. */
} md_attrs_context;

#define MD_TYPE_KEYS "type dtype shape element annotations"
#define MD_TENSOR_KEYS "dtype shape value xxh3 encoding sparse"

/* Adds a line to an error that has none. */
MD_MUST_USE md_status md_metadef_at(const md_yaml *item, md_status status);
/* A copy of a scalar's bytes. Where the key is missing or null, the second gives an empty text. */
MD_MUST_USE md_status md_metadef_read_str(md_arena *arena, const md_yaml *item, md_str *out_text);
MD_MUST_USE md_status md_metadef_read_str_at(md_arena *arena, const md_yaml *map, const char *key,
                                             md_str *out_text);
MD_MUST_USE md_status md_metadef_read_strs(md_arena *arena, const md_yaml *list, md_strs *texts);
/* Leaves *value alone where the key is missing. */
MD_MUST_USE md_status md_metadef_read_version_at(const md_yaml *map, const char *key, int *value);
MD_MUST_USE md_status md_metadef_read_dtype(const md_yaml *item, md_dtype *out_dtype);
/* Sets one element of a raw tensor of real numbers. */
MD_MUST_USE md_status md_metadef_read_number(const md_yaml *item, md_tensor *tensor, size_t index);

/* The model's source must be the YAML, and becomes the stored one. */
MD_MUST_USE md_status md_metadef_read_weights(md_metadef_reader *reader, const md_yaml *root);
MD_MUST_USE md_status md_metadef_read_graph(md_metadef_reader *reader, const md_yaml *map,
                                            md_place place, const md_scope *outer,
                                            md_graph **out_graph);
/* Appends. `item` may be NULL. */
MD_MUST_USE md_status md_metadef_read_attrs(md_metadef_reader *reader, const md_yaml *item,
                                            md_attrs_context context, md_attrs *attrs);
/* Appends the note at `place`, and the `shown_keys` of `map`. Those two may be NULL. */
MD_MUST_USE md_status md_metadef_read_meta(md_metadef_reader *reader, md_place place,
                                           const md_yaml *map, const char *const *shown_keys,
                                           md_attrs *meta);
/* The note at `place`, or NULL. */
MD_MUST_USE md_status md_metadef_read_note(md_metadef_reader *reader, md_place place,
                                           const md_attrs **out_meta);

/* These two look only at their own keys of `map`. With none of them, the type is NULL. */
MD_MUST_USE md_status md_metadef_read_tensor(md_metadef_reader *reader, const md_yaml *map,
                                             md_place place, const md_tensor **out_tensor);
MD_MUST_USE md_status md_metadef_read_type(md_metadef_reader *reader, const md_yaml *map,
                                           md_place place, const md_type **out_type);
/* A map that holds a type and nothing else. */
MD_MUST_USE md_status md_metadef_read_lone_type(md_metadef_reader *reader, const md_yaml *map,
                                                md_place place, const md_type **out_type);

/* The `edges` of one graph. */
typedef struct md_edges {
    const md_yaml *list;
    md_map ends; /* For each id that an edge names: how many inputs and outputs it needs. */
} md_edges;

typedef struct md_edge_counts {
    size_t inputs, outputs;
} md_edge_counts;

MD_MUST_USE md_status md_edges_read(md_arena *scratch, const md_yaml *list, md_edges *out_edges);
md_edge_counts md_edges_counts(const md_edges *edges, md_str id);
/* Call it once the nodes stand in the scope's graph, with the inputs that they list. */
MD_MUST_USE md_status md_edges_connect(md_metadef_reader *reader, const md_edges *edges,
                                       const md_scope *scope);
/* The value that one of them carries. */
MD_MUST_USE md_status md_edge_find_value(md_metadef_reader *reader, const md_yaml *edge,
                                         const md_scope *scope, md_value **out_value);

/* Call it once the graph, which is the map `graph` and the scope's, has been read. */
MD_MUST_USE md_status md_metadef_read_resource(md_metadef_reader *reader, const md_yaml *graph,
                                               const md_scope *scope, md_place place);

#endif
