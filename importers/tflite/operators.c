#include "importers/tflite/operators.h"

static const char *const paddings[] = {"SAME", "VALID", NULL};
static const char *const activations[] = {"NONE",     "RELU", "RELU_N1_TO_1", "RELU6", "TANH",
                                          "SIGN_BIT", NULL};
static const char *const weight_formats[] = {"DEFAULT", "SHUFFLED4x16INT8", NULL};
static const char *const lstm_kernels[] = {"FULL", "BASIC", NULL};
static const char *const mirror_modes[] = {"REFLECT", "SYMMETRIC", NULL};
static const char *const projections[] = {"UNKNOWN", "SPARSE", "DENSE", NULL};
static const char *const combiners[] = {"SUM", "MEAN", "SQRTN", NULL};

#define PADDING                                                                                    \
    { "padding", MD_TFLITE_ENUM, 0, paddings }
#define ACTIVATION                                                                                 \
    { "fused_activation_function", MD_TFLITE_ENUM, 0, activations }

static const md_tflite_options conv_2d = {1,
                                          {PADDING,
                                           {"stride_w", MD_TFLITE_INT32},
                                           {"stride_h", MD_TFLITE_INT32},
                                           ACTIVATION,
                                           {"dilation_w_factor", MD_TFLITE_INT32, 1},
                                           {"dilation_h_factor", MD_TFLITE_INT32, 1}}};
static const md_tflite_options depthwise = {2,
                                            {PADDING,
                                             {"stride_w", MD_TFLITE_INT32},
                                             {"stride_h", MD_TFLITE_INT32},
                                             {"depth_multiplier", MD_TFLITE_INT32},
                                             ACTIVATION,
                                             {"dilation_w_factor", MD_TFLITE_INT32, 1},
                                             {"dilation_h_factor", MD_TFLITE_INT32, 1}}};
static const md_tflite_options projection = {4, {{"type", MD_TFLITE_ENUM, 0, projections}}};
static const md_tflite_options pool = {5,
                                       {PADDING,
                                        {"stride_w", MD_TFLITE_INT32},
                                        {"stride_h", MD_TFLITE_INT32},
                                        {"filter_width", MD_TFLITE_INT32},
                                        {"filter_height", MD_TFLITE_INT32},
                                        ACTIVATION}};
static const md_tflite_options svdf = {
    6, {{"rank", MD_TFLITE_INT32}, ACTIVATION, {"asymmetric_quantize_inputs", MD_TFLITE_BOOL}}};
static const md_tflite_options rnn = {7,
                                      {ACTIVATION, {"asymmetric_quantize_inputs", MD_TFLITE_BOOL}}};
static const md_tflite_options fully_connected = {
    8,
    {ACTIVATION,
     {"weights_format", MD_TFLITE_ENUM, 0, weight_formats},
     {"keep_num_dims", MD_TFLITE_BOOL},
     {"asymmetric_quantize_inputs", MD_TFLITE_BOOL}}};
static const md_tflite_options softmax = {9, {{"beta", MD_TFLITE_FLOAT}}};
static const md_tflite_options concatenation = {10, {{"axis", MD_TFLITE_INT32}, ACTIVATION}};
static const md_tflite_options add = {11, {ACTIVATION}};
static const md_tflite_options l2_norm = {12, {ACTIVATION}};
static const md_tflite_options response_norm = {13,
                                                {{"radius", MD_TFLITE_INT32},
                                                 {"bias", MD_TFLITE_FLOAT},
                                                 {"alpha", MD_TFLITE_FLOAT},
                                                 {"beta", MD_TFLITE_FLOAT}}};
static const md_tflite_options lstm = {14,
                                       {ACTIVATION,
                                        {"cell_clip", MD_TFLITE_FLOAT},
                                        {"proj_clip", MD_TFLITE_FLOAT},
                                        {"kernel_type", MD_TFLITE_ENUM, 0, lstm_kernels},
                                        {"asymmetric_quantize_inputs", MD_TFLITE_BOOL}}};
static const md_tflite_options bilinear = {15,
                                           {{NULL, MD_TFLITE_UNUSED},
                                            {NULL, MD_TFLITE_UNUSED},
                                            {"align_corners", MD_TFLITE_BOOL},
                                            {"half_pixel_centers", MD_TFLITE_BOOL}}};
static const md_tflite_options call = {16, {{"subgraph", MD_TFLITE_SUBGRAPH}}};
static const md_tflite_options reshape = {17, {{"new_shape", MD_TFLITE_INT32S}}};
static const md_tflite_options skip_gram = {18,
                                            {{"ngram_size", MD_TFLITE_INT32},
                                             {"max_skip_size", MD_TFLITE_INT32},
                                             {"include_all_ngrams", MD_TFLITE_BOOL}}};
static const md_tflite_options space_to_depth = {19, {{"block_size", MD_TFLITE_INT32}}};
static const md_tflite_options sparse_lookup = {20, {{"combiner", MD_TFLITE_ENUM, 0, combiners}}};
static const md_tflite_options mul = {21, {ACTIVATION}};
static const md_tflite_options gather = {
    23, {{"axis", MD_TFLITE_INT32}, {"batch_dims", MD_TFLITE_INT32}}};
static const md_tflite_options reducer = {27, {{"keep_dims", MD_TFLITE_BOOL}}};
static const md_tflite_options sub = {28, {ACTIVATION}};
static const md_tflite_options divide = {29, {ACTIVATION}};
static const md_tflite_options squeeze = {30, {{"squeeze_dims", MD_TFLITE_INT32S}}};
static const md_tflite_options sequence_rnn = {
    31,
    {{"time_major", MD_TFLITE_BOOL}, ACTIVATION, {"asymmetric_quantize_inputs", MD_TFLITE_BOOL}}};
static const md_tflite_options strided_slice = {32,
                                                {{"begin_mask", MD_TFLITE_INT32},
                                                 {"end_mask", MD_TFLITE_INT32},
                                                 {"ellipsis_mask", MD_TFLITE_INT32},
                                                 {"new_axis_mask", MD_TFLITE_INT32},
                                                 {"shrink_axis_mask", MD_TFLITE_INT32},
                                                 {"offset", MD_TFLITE_BOOL}}};
static const md_tflite_options split = {35, {{"num_splits", MD_TFLITE_INT32}}};
static const md_tflite_options cast = {
    37, {{NULL, MD_TFLITE_UNUSED}, {"out_data_type", MD_TFLITE_RESULT_TYPE}}};
static const md_tflite_options arg_max = {40, {{"output_type", MD_TFLITE_TYPE}}};
static const md_tflite_options transpose_conv = {
    49, {PADDING, {"stride_w", MD_TFLITE_INT32}, {"stride_h", MD_TFLITE_INT32}, ACTIVATION}};
static const md_tflite_options sparse_to_dense = {50, {{"validate_indices", MD_TFLITE_BOOL}}};
static const md_tflite_options shape = {55, {{"out_type", MD_TFLITE_TYPE}}};
static const md_tflite_options arg_min = {57, {{"output_type", MD_TFLITE_TYPE}}};
static const md_tflite_options fake_quant = {58,
                                             {{"min", MD_TFLITE_FLOAT},
                                              {"max", MD_TFLITE_FLOAT},
                                              {"num_bits", MD_TFLITE_INT32},
                                              {"narrow_range", MD_TFLITE_BOOL}}};
static const md_tflite_options pack = {
    59, {{"values_count", MD_TFLITE_INT32}, {"axis", MD_TFLITE_INT32}}};
static const md_tflite_options one_hot = {61, {{"axis", MD_TFLITE_INT32}}};
static const md_tflite_options unpack = {64, {{"num", MD_TFLITE_INT32}, {"axis", MD_TFLITE_INT32}}};
static const md_tflite_options two_way_lstm = {69,
                                               {ACTIVATION,
                                                {"cell_clip", MD_TFLITE_FLOAT},
                                                {"proj_clip", MD_TFLITE_FLOAT},
                                                {"merge_outputs", MD_TFLITE_BOOL},
                                                {"time_major", MD_TFLITE_BOOL, 1},
                                                {"asymmetric_quantize_inputs", MD_TFLITE_BOOL}}};
static const md_tflite_options two_way_rnn = {70,
                                              {{"time_major", MD_TFLITE_BOOL},
                                               ACTIVATION,
                                               {"merge_outputs", MD_TFLITE_BOOL},
                                               {"asymmetric_quantize_inputs", MD_TFLITE_BOOL}}};
static const md_tflite_options sequence_lstm = {71,
                                                {ACTIVATION,
                                                 {"cell_clip", MD_TFLITE_FLOAT},
                                                 {"proj_clip", MD_TFLITE_FLOAT},
                                                 {"time_major", MD_TFLITE_BOOL},
                                                 {"asymmetric_quantize_inputs", MD_TFLITE_BOOL},
                                                 {"diagonal_recurrent_tensors", MD_TFLITE_BOOL}}};
static const md_tflite_options nearest = {
    74, {{"align_corners", MD_TFLITE_BOOL}, {"half_pixel_centers", MD_TFLITE_BOOL}}};
static const md_tflite_options leaky_relu = {75, {{"alpha", MD_TFLITE_FLOAT}}};
static const md_tflite_options mirror_pad = {77, {{"mode", MD_TFLITE_ENUM, 0, mirror_modes}}};
static const md_tflite_options split_v = {79, {{"num_splits", MD_TFLITE_INT32}}};
static const md_tflite_options unique = {80, {{"idx_out_type", MD_TFLITE_TYPE, 2}}};
static const md_tflite_options reverse_sequence = {
    87, {{"seq_dim", MD_TFLITE_INT32}, {"batch_dim", MD_TFLITE_INT32}}};
static const md_tflite_options branches = {
    92, {{"then_subgraph", MD_TFLITE_SUBGRAPH}, {"else_subgraph", MD_TFLITE_SUBGRAPH}}};
static const md_tflite_options loop = {
    93, {{"cond_subgraph", MD_TFLITE_SUBGRAPH}, {"body_subgraph", MD_TFLITE_SUBGRAPH}}};
static const md_tflite_options depth_to_space = {94, {{"block_size", MD_TFLITE_INT32}}};
static const md_tflite_options batch_matmul = {101,
                                               {{"adj_x", MD_TFLITE_BOOL},
                                                {"adj_y", MD_TFLITE_BOOL},
                                                {"asymmetric_quantize_inputs", MD_TFLITE_BOOL}}};
static const md_tflite_options cumsum = {
    102, {{"exclusive", MD_TFLITE_BOOL}, {"reverse", MD_TFLITE_BOOL}}};
static const md_tflite_options call_once = {103, {{"init_subgraph", MD_TFLITE_SUBGRAPH}}};
static const md_tflite_options conv_3d = {106,
                                          {PADDING,
                                           {"stride_d", MD_TFLITE_INT32},
                                           {"stride_w", MD_TFLITE_INT32},
                                           {"stride_h", MD_TFLITE_INT32},
                                           ACTIVATION,
                                           {"dilation_d_factor", MD_TFLITE_INT32, 1},
                                           {"dilation_w_factor", MD_TFLITE_INT32, 1},
                                           {"dilation_h_factor", MD_TFLITE_INT32, 1}}};
static const md_tflite_options hashtable = {107,
                                            {{"table_id", MD_TFLITE_INT32},
                                             {"key_dtype", MD_TFLITE_TYPE},
                                             {"value_dtype", MD_TFLITE_TYPE}}};
static const md_tflite_options var_handle = {
    111, {{"container", MD_TFLITE_STRING}, {"shared_name", MD_TFLITE_STRING}}};
static const md_tflite_options seeds = {114,
                                        {{"seed", MD_TFLITE_INT64}, {"seed2", MD_TFLITE_INT64}}};
static const md_tflite_options bucketize = {115, {{"boundaries", MD_TFLITE_FLOATS}}};
static const md_tflite_options gelu = {116, {{"approximate", MD_TFLITE_BOOL}}};
static const md_tflite_options composite = {
    21, {{"name", MD_TFLITE_STRING}, {"decomposition_subgraph", MD_TFLITE_SUBGRAPH}}, true};

static const md_tflite_operator operators[] = {
    [0] = {"ADD", &add},
    [1] = {"AVERAGE_POOL_2D", &pool},
    [2] = {"CONCATENATION", &concatenation},
    [3] = {"CONV_2D", &conv_2d},
    [4] = {"DEPTHWISE_CONV_2D", &depthwise},
    [5] = {"DEPTH_TO_SPACE", &depth_to_space},
    [6] = {"DEQUANTIZE"},
    [7] = {"EMBEDDING_LOOKUP"},
    [8] = {"FLOOR"},
    [9] = {"FULLY_CONNECTED", &fully_connected},
    [10] = {"HASHTABLE_LOOKUP"},
    [11] = {"L2_NORMALIZATION", &l2_norm},
    [12] = {"L2_POOL_2D", &pool},
    [13] = {"LOCAL_RESPONSE_NORMALIZATION", &response_norm},
    [14] = {"LOGISTIC"},
    [15] = {"LSH_PROJECTION", &projection},
    [16] = {"LSTM", &lstm},
    [17] = {"MAX_POOL_2D", &pool},
    [18] = {"MUL", &mul},
    [19] = {"RELU"},
    [20] = {"RELU_N1_TO_1"},
    [21] = {"RELU6"},
    [22] = {"RESHAPE", &reshape},
    [23] = {"RESIZE_BILINEAR", &bilinear},
    [24] = {"RNN", &rnn},
    [25] = {"SOFTMAX", &softmax},
    [26] = {"SPACE_TO_DEPTH", &space_to_depth},
    [27] = {"SVDF", &svdf},
    [28] = {"TANH"},
    [29] = {"CONCAT_EMBEDDINGS"},
    [30] = {"SKIP_GRAM", &skip_gram},
    [31] = {"CALL", &call},
    [32] = {"CUSTOM"},
    [33] = {"EMBEDDING_LOOKUP_SPARSE", &sparse_lookup},
    [34] = {"PAD"},
    [35] = {"UNIDIRECTIONAL_SEQUENCE_RNN", &sequence_rnn},
    [36] = {"GATHER", &gather},
    [37] = {"BATCH_TO_SPACE_ND"},
    [38] = {"SPACE_TO_BATCH_ND"},
    [39] = {"TRANSPOSE"},
    [40] = {"MEAN", &reducer},
    [41] = {"SUB", &sub},
    [42] = {"DIV", &divide},
    [43] = {"SQUEEZE", &squeeze},
    [44] = {"UNIDIRECTIONAL_SEQUENCE_LSTM", &sequence_lstm},
    [45] = {"STRIDED_SLICE", &strided_slice},
    [46] = {"BIDIRECTIONAL_SEQUENCE_RNN", &two_way_rnn},
    [47] = {"EXP"},
    [48] = {"TOPK_V2"},
    [49] = {"SPLIT", &split},
    [50] = {"LOG_SOFTMAX"},
    [51] = {"DELEGATE"},
    [52] = {"BIDIRECTIONAL_SEQUENCE_LSTM", &two_way_lstm},
    [53] = {"CAST", &cast},
    [54] = {"PRELU"},
    [55] = {"MAXIMUM"},
    [56] = {"ARG_MAX", &arg_max},
    [57] = {"MINIMUM"},
    [58] = {"LESS"},
    [59] = {"NEG"},
    [60] = {"PADV2"},
    [61] = {"GREATER"},
    [62] = {"GREATER_EQUAL"},
    [63] = {"LESS_EQUAL"},
    [64] = {"SELECT"},
    [65] = {"SLICE"},
    [66] = {"SIN"},
    [67] = {"TRANSPOSE_CONV", &transpose_conv},
    [68] = {"SPARSE_TO_DENSE", &sparse_to_dense},
    [69] = {"TILE"},
    [70] = {"EXPAND_DIMS"},
    [71] = {"EQUAL"},
    [72] = {"NOT_EQUAL"},
    [73] = {"LOG"},
    [74] = {"SUM", &reducer},
    [75] = {"SQRT"},
    [76] = {"RSQRT"},
    [77] = {"SHAPE", &shape},
    [78] = {"POW"},
    [79] = {"ARG_MIN", &arg_min},
    [80] = {"FAKE_QUANT", &fake_quant},
    [81] = {"REDUCE_PROD", &reducer},
    [82] = {"REDUCE_MAX", &reducer},
    [83] = {"PACK", &pack},
    [84] = {"LOGICAL_OR"},
    [85] = {"ONE_HOT", &one_hot},
    [86] = {"LOGICAL_AND"},
    [87] = {"LOGICAL_NOT"},
    [88] = {"UNPACK", &unpack},
    [89] = {"REDUCE_MIN", &reducer},
    [90] = {"FLOOR_DIV"},
    [91] = {"REDUCE_ANY", &reducer},
    [92] = {"SQUARE"},
    [93] = {"ZEROS_LIKE"},
    [94] = {"FILL"},
    [95] = {"FLOOR_MOD"},
    [96] = {"RANGE"},
    [97] = {"RESIZE_NEAREST_NEIGHBOR", &nearest},
    [98] = {"LEAKY_RELU", &leaky_relu},
    [99] = {"SQUARED_DIFFERENCE"},
    [100] = {"MIRROR_PAD", &mirror_pad},
    [101] = {"ABS"},
    [102] = {"SPLIT_V", &split_v},
    [103] = {"UNIQUE", &unique},
    [104] = {"CEIL"},
    [105] = {"REVERSE_V2"},
    [106] = {"ADD_N"},
    [107] = {"GATHER_ND"},
    [108] = {"COS"},
    [109] = {"WHERE"},
    [110] = {"RANK"},
    [111] = {"ELU"},
    [112] = {"REVERSE_SEQUENCE", &reverse_sequence},
    [113] = {"MATRIX_DIAG"},
    [114] = {"QUANTIZE"},
    [115] = {"MATRIX_SET_DIAG"},
    [116] = {"ROUND"},
    [117] = {"HARD_SWISH"},
    [118] = {"IF", &branches},
    [119] = {"WHILE", &loop},
    [120] = {"NON_MAX_SUPPRESSION_V4"},
    [121] = {"NON_MAX_SUPPRESSION_V5"},
    [122] = {"SCATTER_ND"},
    [123] = {"SELECT_V2"},
    [124] = {"DENSIFY"},
    [125] = {"SEGMENT_SUM"},
    [126] = {"BATCH_MATMUL", &batch_matmul},
    [127] = {"PLACEHOLDER_FOR_GREATER_OP_CODES"},
    [128] = {"CUMSUM", &cumsum},
    [129] = {"CALL_ONCE", &call_once},
    [130] = {"BROADCAST_TO"},
    [131] = {"RFFT2D"},
    [132] = {"CONV_3D", &conv_3d},
    [133] = {"IMAG"},
    [134] = {"REAL"},
    [135] = {"COMPLEX_ABS"},
    [136] = {"HASHTABLE", &hashtable},
    [137] = {"HASHTABLE_FIND"},
    [138] = {"HASHTABLE_IMPORT"},
    [139] = {"HASHTABLE_SIZE"},
    [140] = {"REDUCE_ALL", &reducer},
    [141] = {"CONV_3D_TRANSPOSE", &conv_3d},
    [142] = {"VAR_HANDLE", &var_handle},
    [143] = {"READ_VARIABLE"},
    [144] = {"ASSIGN_VARIABLE"},
    [145] = {"BROADCAST_ARGS"},
    [146] = {"RANDOM_STANDARD_NORMAL", &seeds},
    [147] = {"BUCKETIZE", &bucketize},
    [148] = {"RANDOM_UNIFORM", &seeds},
    [149] = {"MULTINOMIAL", &seeds},
    [150] = {"GELU", &gelu},
    [151] = {"DYNAMIC_UPDATE_SLICE"},
    [152] = {"RELU_0_TO_1"},
    [153] = {"UNSORTED_SEGMENT_PROD"},
    [154] = {"UNSORTED_SEGMENT_MAX"},
    [155] = {"UNSORTED_SEGMENT_SUM"},
    [156] = {"ATAN2"},
    [157] = {"UNSORTED_SEGMENT_MIN"},
    [158] = {"SIGN"},
    [159] = {"BITCAST"},
    [160] = {"BITWISE_XOR"},
    [161] = {"RIGHT_SHIFT"},
    [162] = {"STABLEHLO_LOGISTIC"},
    [163] = {"STABLEHLO_ADD"},
    [164] = {"STABLEHLO_DIVIDE"},
    [165] = {"STABLEHLO_MULTIPLY"},
    [166] = {"STABLEHLO_MAXIMUM"},
    [167] = {"STABLEHLO_RESHAPE"},
    [168] = {"STABLEHLO_CLAMP"},
    [169] = {"STABLEHLO_CONCATENATE"},
    [170] = {"STABLEHLO_BROADCAST_IN_DIM"},
    [171] = {"STABLEHLO_CONVOLUTION"},
    [172] = {"STABLEHLO_SLICE"},
    [173] = {"STABLEHLO_CUSTOM_CALL"},
    [174] = {"STABLEHLO_REDUCE"},
    [175] = {"STABLEHLO_ABS"},
    [176] = {"STABLEHLO_AND"},
    [177] = {"STABLEHLO_COSINE"},
    [178] = {"STABLEHLO_EXPONENTIAL"},
    [179] = {"STABLEHLO_FLOOR"},
    [180] = {"STABLEHLO_LOG"},
    [181] = {"STABLEHLO_MINIMUM"},
    [182] = {"STABLEHLO_NEGATE"},
    [183] = {"STABLEHLO_OR"},
    [184] = {"STABLEHLO_POWER"},
    [185] = {"STABLEHLO_REMAINDER"},
    [186] = {"STABLEHLO_RSQRT"},
    [187] = {"STABLEHLO_SELECT"},
    [188] = {"STABLEHLO_SUBTRACT"},
    [189] = {"STABLEHLO_TANH"},
    [190] = {"STABLEHLO_SCATTER"},
    [191] = {"STABLEHLO_COMPARE"},
    [192] = {"STABLEHLO_CONVERT"},
    [193] = {"STABLEHLO_DYNAMIC_SLICE"},
    [194] = {"STABLEHLO_DYNAMIC_UPDATE_SLICE"},
    [195] = {"STABLEHLO_PAD"},
    [196] = {"STABLEHLO_IOTA"},
    [197] = {"STABLEHLO_DOT_GENERAL"},
    [198] = {"STABLEHLO_REDUCE_WINDOW"},
    [199] = {"STABLEHLO_SORT"},
    [200] = {"STABLEHLO_WHILE"},
    [201] = {"STABLEHLO_GATHER"},
    [202] = {"STABLEHLO_TRANSPOSE"},
    [203] = {"DILATE"},
    [204] = {"STABLEHLO_RNG_BIT_GENERATOR"},
    [205] = {"REDUCE_WINDOW"},
    [206] = {"STABLEHLO_COMPOSITE", &composite},
    [207] = {"STABLEHLO_SHIFT_LEFT"},
    [208] = {"STABLEHLO_CBRT"},
    [209] = {"STABLEHLO_CASE"},
};

const md_tflite_operator *md_tflite_operator_find(int64_t code) {
    return code >= 0 && code < (int64_t)MD_COUNT_OF(operators) ? &operators[code] : NULL;
}

bool md_tflite_operator_exists(md_str name) {
    for (size_t i = 0; i < MD_COUNT_OF(operators); i++)
        if (md_str_is(name, operators[i].name))
            return true;
    return false;
}
