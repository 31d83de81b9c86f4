#include "importers/pytorch/operands.h"

static const struct {
    const char *domain, *operators, *operands;
} rows[] = {
    {"aten",
     "add sub rsub mul multiply div true_divide floor_divide remainder fmod maximum minimum eq ne "
     "lt le gt "
     "ge __and__ __or__ __xor__ bitwise_and bitwise_or bitwise_xor",
     "self other"},
    {"aten", "pow", "self exponent"},
    {"aten", "clamp clip", "self min max"},
    {"aten", "clamp_min", "self min"},
    {"aten", "clamp_max", "self max"},
    {"aten", "where", "condition self other"},
    {"aten", "masked_fill", "self mask value"},
    {"aten", "fill", "self value"},
    {"aten", "lerp", "self end weight"},

    {"aten", "view _unsafe_view expand broadcast_to new_zeros new_ones new_empty", "self size"},
    {"aten", "reshape", "self shape"},
    {"aten", "unflatten", "self sizes"},
    {"aten", "repeat", "self repeats"},
    {"aten", "tile", "self dims"},
    {"aten", "slice", "self start end step"},
    {"aten", "slice_scatter", "self src start end step"},
    {"aten", "narrow", "self start length"},
    {"aten", "select", "self index"},
    {"aten", "select_scatter", "self src index"},
    {"aten", "split", "self split_size"},
    {"aten", "split_with_sizes", "self split_sizes"},
    {"aten", "tril triu", "self diagonal"},
    {"aten", "pad constant_pad_nd", "self pad value"},
    {"aten", "diff", "self prepend append"},
    {"aten", "as_strided", "self size"},
    {"aten", "topk", "self k"},
    {"aten", "index_put", "self values"},

    {"aten", "zeros ones empty rand randn", "size"},
    {"aten", "full", "size fill_value"},
    {"aten", "new_full", "self size fill_value"},
    {"aten", "full_like", "self fill_value"},
    {"aten", "scalar_tensor", "s"},
    {"aten", "arange", "end start step"},

    {"aten",
     "batch_norm instance_norm _native_batch_norm_legit _native_batch_norm_legit_no_training",
     "input weight bias running_mean running_var"},
    {"aten", "layer_norm native_layer_norm group_norm", "input weight bias"},
    {"aten", "native_group_norm", "input weight bias N HxW"},
    {"aten",
     "upsample_nearest1d upsample_nearest2d upsample_nearest3d upsample_linear1d "
     "upsample_bilinear2d upsample_trilinear3d upsample_bicubic2d",
     "input output_size"},

    {"python", "add sub mul truediv floordiv mod pow eq ne lt le gt ge and_ or_ sym_min sym_max",
     "a b"},
};

static md_status add_row(md_arena *arena, md_map *table, md_str domain, md_str operators,
                         md_str operands) {
    md_strs *names;
    MD_NEW(arena, names, 1);
    while (operands.size)
        MD_PUSH(arena, names, md_str_cut(&operands, ' '));
    while (operators.size) {
        md_str op;
        MD_TRY(md_str_join(arena, domain, ".", md_str_cut(&operators, ' '), &op));
        MD_TRY(md_map_put(table, arena, op, names));
    }
    return MD_OK;
}

md_status md_pytorch_operand_table(md_arena *arena, md_map *table) {
    for (size_t i = 0; i < MD_COUNT_OF(rows); i++)
        MD_TRY(add_row(arena, table, md_str_of(rows[i].domain), md_str_of(rows[i].operators),
                       md_str_of(rows[i].operands)));
    return MD_OK;
}
