#include "ir/op_code.h"

/* One table for each family in ir/ops. */
static const md_op_code *const families[] = {NULL};

const md_op_code *md_op_code_find(md_str name) {
    for (const md_op_code *const *family = families; *family; family++)
        for (const md_op_code *row = *family; row->name; row++)
            if (md_str_is(name, row->name))
                return row;
    return NULL;
}
