/* What the parts of the PyTorch importer share while they read one graph of a program. */
#ifndef MD_IMPORTERS_PYTORCH_READER_H
#define MD_IMPORTERS_PYTORCH_READER_H

#include "formats/json.h"
#include "ir/model.h"

typedef struct md_pytorch_reader {
    md_arena *scratch;
    const md_map *operand_table;
    const json_t *source; /* A Graph of the schema. */
    md_graph *graph;      /* Where its nodes go. */
    md_str prefix;        /* For the names of its values; empty in the main graph. */
    int depth;
    md_map values; /* By their names in `source`. A graph never sees another's names. */
} md_pytorch_reader;

/* One item of an argument, which is a tagged union in the schema. */
typedef struct md_pytorch_item {
    md_str tag; /* Without "as_", and singular: "tensor", "int", "sym_int", "none", ... */
    const json_t *value;
} md_pytorch_item;

typedef struct md_pytorch_argument {
    bool is_list;
    size_t count;
    md_pytorch_item *items;
    md_str tag; /* Of a list's items, even if it has none. */
} md_pytorch_argument;

/* values.c */

MD_MUST_USE md_status md_pytorch_parse_argument(md_arena *scratch, json_t *source,
                                                md_pytorch_argument *out_argument);
/* Whether the item names a value: a tensor, or a number that is known only at run time. */
bool md_pytorch_is_reference(md_pytorch_item item);
/* Whether the item is an integer, a float or a truth value, which then goes to *out_number. */
bool md_pytorch_number(md_pytorch_item item, double *out_number);
/* Each takes an item that is a reference. */
MD_MUST_USE md_status md_pytorch_bind(md_pytorch_reader *reader, md_pytorch_item item,
                                      md_value *value);
MD_MUST_USE md_status md_pytorch_define(md_pytorch_reader *reader, md_pytorch_item item,
                                        md_value **out_value);
/* A value called `name`, or the nearest name that is free. */
MD_MUST_USE md_status md_pytorch_create_value(md_graph *graph, md_str name, md_value **out_value);
MD_MUST_USE md_status md_pytorch_add_constant(md_graph *graph, md_str name, const md_tensor *tensor,
                                              md_value **out_value);
/* The one value that holds an argument: numbers become a constant called `name`, in which a
 * float has type `real`. None gives NULL. */
MD_MUST_USE md_status md_pytorch_operand(const md_pytorch_reader *reader,
                                         const md_pytorch_argument *argument, md_str name,
                                         md_dtype real, md_value **out_value);

/* nodes.c */

MD_MUST_USE md_status md_pytorch_read_nodes(md_pytorch_reader *reader);
/* The values that the source graph returns, in order, leaving out each None. */
MD_MUST_USE md_status md_pytorch_read_results(const md_pytorch_reader *reader,
                                              md_values *out_values);

/* attributes.c */

MD_MUST_USE md_status md_pytorch_add_attribute(md_node *node, md_str name,
                                               const md_pytorch_argument *argument);

/* writes.c */

/* Makes each operator that writes in place a plain one, and adds the nodes that show the write
 * through the tensor's other views. One whose effect cannot be told keeps its name ("aten.add_"),
 * which no rule lowers. */
MD_MUST_USE md_status md_pytorch_resolve_writes(md_model *model, md_arena *scratch);
/* The operator without its mark of writing in place: "aten.add" for "aten.add_". */
md_str md_pytorch_plain_operator(md_str op);

#endif
