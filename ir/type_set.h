/* The types that an input or output of an operator may have. */
#ifndef MD_IR_TYPE_SET_H
#define MD_IR_TYPE_SET_H

#include "base/yaml.h"
#include "ir/type.h"

/* What holds the elements: a plain tensor, or one of the containers that ONNX's operators take. */
enum { MD_CONTAINER_TENSOR, MD_CONTAINER_COUNT = 8 };

typedef struct md_type_set {
    uint32_t dtypes[MD_CONTAINER_COUNT]; /* A bit for each md_dtype. */
} md_type_set;

md_type_set md_type_set_everything(void);
bool md_type_set_has_tensor(const md_type_set *set, md_dtype dtype);
/* False only if `type` is known to lie outside the set. */
bool md_type_set_admits(const md_type_set *set, const md_type *type);
/* The element type, if the set holds one type and that is a tensor. */
md_dtype md_type_set_only_dtype(const md_type_set *set);

/* Appends every member's name, such as "float32" or "seq(int64)". */
MD_MUST_USE md_status md_type_set_names(md_arena *arena, const md_type_set *set, md_strs *names);

/* Adds the members that `list` names at an operator's `version`: data types, the `groups` of
 * ir/ops/types.yaml and containers of them, each perhaps followed by "since N" and "until N". */
MD_MUST_USE md_status md_type_set_read(const md_yaml *list, const md_yaml *groups, int version,
                                       md_type_set *set);

/* Takes "since N" and "until N" off the end of a scalar, and says whether `version` lies between
 * them. `until` is the first version without the thing. */
MD_MUST_USE md_status md_read_versioned(const md_yaml *node, int version, md_str *out_text,
                                        bool *out_applies);

#endif
