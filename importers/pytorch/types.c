#include "importers/pytorch/types.h"

#include "base/number.h"

md_dtype md_pytorch_dtype(const json_t *code) {
    static const md_dtype dtypes[] = {
        [1] = MD_UINT8,           [2] = MD_INT8,
        [3] = MD_INT16,           [4] = MD_INT32,
        [5] = MD_INT64,           [6] = MD_FLOAT16,
        [7] = MD_FLOAT32,         [8] = MD_FLOAT64,
        [10] = MD_COMPLEX64,      [11] = MD_COMPLEX128,
        [12] = MD_BOOL,           [13] = MD_BFLOAT16,
        [28] = MD_UINT16,         [29] = MD_FLOAT8E4M3FN,
        [30] = MD_FLOAT8E5M2,     [31] = MD_FLOAT8E4M3FNUZ,
        [32] = MD_FLOAT8E5M2FNUZ,
    };
    uint64_t index = (uint64_t)json_integer_value(code);
    return index < MD_COUNT_OF(dtypes) ? dtypes[index] : MD_DTYPE_UNKNOWN;
}

typedef md_dim (*dim_operation)(md_dim_pool *pool, md_dim a, md_dim b);

static dim_operation find_operation(md_str name) {
    static const struct {
        const char *name;
        dim_operation apply;
    } operations[] = {
        {"Add", md_dim_add},
        {"Mul", md_dim_multiply},
        {"FloorDiv", md_dim_floor_divide},
        {"CleanDiv", md_dim_floor_divide},
        {"Mod", md_dim_modulo},
        {"PythonMod", md_dim_modulo},
        {"Min", md_dim_min},
        {"Max", md_dim_max},
    };
    for (size_t i = 0; i < MD_COUNT_OF(operations); i++)
        if (md_str_is(name, operations[i].name))
            return operations[i].apply;
    return NULL;
}

static bool skip(md_str *rest, const char *prefix) {
    if (!md_str_starts_with(*rest, prefix))
        return false;
    *rest = md_str_slice(*rest, strlen(prefix), rest->size);
    return true;
}

/* Takes one formula in SymPy's srepr form: Add(Symbol('s0', integer=True), Integer(1)). */
static bool take_formula(md_dim_pool *pool, md_str *rest, int depth, md_dim *out_dim) {
    if (skip(rest, "Integer(")) {
        *out_dim = md_dim_of(0);
        return md_parse_int(md_str_cut(rest, ')'), &out_dim->value);
    }
    if (skip(rest, "Symbol('")) {
        md_str name = md_str_cut(rest, '\'');
        md_str_cut(rest, ')');
        *out_dim = md_dim_symbol(pool, name);
        return name.size > 0;
    }
    dim_operation apply = find_operation(md_str_cut(rest, '('));
    if (!apply || depth == MD_MAX_NESTING || !take_formula(pool, rest, depth + 1, out_dim))
        return false;
    while (skip(rest, ", ")) {
        md_dim operand;
        if (!take_formula(pool, rest, depth + 1, &operand))
            return false;
        *out_dim = apply(pool, *out_dim, operand);
    }
    return skip(rest, ")");
}

static md_dim read_size(md_dim_pool *pool, const json_t *size) {
    const json_t *number = json_object_get(size, "as_int");
    if (json_is_integer(number))
        return md_dim_of(json_integer_value(number));
    md_str formula = md_json_str(json_object_get(json_object_get(size, "as_expr"), "expr_str"));
    md_dim dim;
    return take_formula(pool, &formula, 0, &dim) && !formula.size ? dim : md_dim_unknown();
}

md_status md_pytorch_tensor_type(md_model *model, const json_t *tensor_meta,
                                 const md_type **out_type) {
    json_t *sizes;
    MD_TRY(md_json_require(tensor_meta, "sizes", JSON_ARRAY, &sizes));
    size_t rank = json_array_size(sizes);
    if (rank > MD_MAX_RANK)
        return md_error(MD_ERR_LIMIT, "rank %zu is above the limit of %d", rank, MD_MAX_RANK);
    md_dim dims[MD_MAX_RANK];
    for (size_t i = 0; i < rank; i++)
        dims[i] = read_size(model->dims, json_array_get(sizes, i));
    MD_TRY(md_dim_pool_status(model->dims));
    md_dtype dtype = md_pytorch_dtype(json_object_get(tensor_meta, "dtype"));
    return md_type_tensor(&model->arena, dtype, (int)rank, dims, out_type);
}
