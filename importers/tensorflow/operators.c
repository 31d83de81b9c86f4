#include "importers/tensorflow/operators.h"

/* The first row that fits counts. */
static const md_tf_operator operators[] = {
    {"Const HostConst", MD_TF_CONSTANT},
    {"Placeholder PlaceholderV2", MD_TF_FEED},
    {"IteratorGetNext IteratorGetNextSync", MD_TF_FEED, .count_by = "output_types"},
    {"QueueDequeue*", MD_TF_FEED, .count_by = "component_types"},
    {"Variable VariableV2 VarHandleOp", MD_TF_VARIABLE},
    {"AssignVariableOp AssignAddVariableOp AssignSubVariableOp ResourceApply* ResourceScatter* "
     "ResourceSparseApply* ResourceStridedSliceAssign",
     MD_TF_WRITE, ""},
    {"Assign AssignAdd AssignSub Apply* SparseApply* StridedSliceAssign CountUpTo ScatterUpdate "
     "ScatterAdd ScatterSub ScatterMul ScatterDiv ScatterMin ScatterMax ScatterNdUpdate "
     "ScatterNdAdd ScatterNdSub",
     MD_TF_WRITE},
    {"RestoreV2", MD_TF_CHORE, .count_by = "dtypes"},
    {"NoOp Assert PrintV2 Save* Restore* MergeV2Checkpoints IsVariableInitialized "
     "VarIsInitializedOp MakeIterator IteratorToStringHandle InitializeTable* LookupTableImport* "
     "QueueEnqueue* QueueClose* QueueSize* TensorArrayClose*",
     MD_TF_CHORE},
    {"*Summary *SummaryV2", MD_TF_SUMMARY},

    {"PartitionedCall StatefulPartitionedCall", MD_TF_CALL, .count_by = "Tout"},
    {"If StatelessIf", MD_TF_IF, .count_by = "Tout"},
    {"Case StatelessCase", MD_TF_CASE, .count_by = "Tout"},
    {"While StatelessWhile", MD_TF_WHILE, .count_by = "T"},
    {"Switch RefSwitch", MD_TF_SWITCH, "output_false output_true"},
    {"_SwitchN", MD_TF_SWITCH, .count_by = "num_outs"},
    {"Merge RefMerge", MD_TF_MERGE, "output value_index"},
    {"Enter RefEnter", MD_TF_ENTER},
    {"LoopCond", MD_TF_LOOP_CONDITION},
    {"NextIteration RefNextIteration", MD_TF_NEXT_ITERATION},
    {"Exit RefExit", MD_TF_EXIT},

    {"Split SplitV", .count_by = "num_split"},
    {"Unpack", .count_by = "num"},
    {"ShapeN", .count_by = "N"},
    {"IdentityN", .count_by = "T"},
    {"DynamicPartition", .count_by = "num_partitions"},
    {"FusedBatchNorm FusedBatchNormV2",
     .outputs = "y batch_mean batch_variance reserve_space_1 reserve_space_2"},
    {"FusedBatchNormV3",
     .outputs = "y batch_mean batch_variance reserve_space_1 reserve_space_2 reserve_space_3"},
    {"TopK TopKV2", .outputs = "values indices"},
    {"Unique UniqueV2", .outputs = "y idx"},
    {"MaxPoolWithArgmax", .outputs = "output argmax"},
    {"NonMaxSuppressionV4", .outputs = "selected_indices valid_outputs"},
    {"NonMaxSuppressionV5", .outputs = "selected_indices selected_scores valid_outputs"},
    {"CombinedNonMaxSuppression",
     .outputs = "nmsed_boxes nmsed_scores nmsed_classes valid_detections"},
    {"SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits",
     .outputs = "loss backprop"},
    {"TensorArrayV3", .outputs = "handle flow"},
    {"TensorListPopBack", .outputs = "output_handle tensor"},
    {"TensorListConcat TensorListConcatV2", .outputs = "tensor lengths"},
};

static bool fits(md_str pattern, md_str name) {
    if (pattern.data[0] == '*' && name.size >= pattern.size - 1) {
        pattern = md_str_slice(pattern, 1, pattern.size);
        name = md_str_slice(name, name.size - pattern.size, name.size);
    } else if (pattern.data[pattern.size - 1] == '*') {
        pattern.size--;
        name = md_str_slice(name, 0, pattern.size);
    }
    return md_str_equal(pattern, name);
}

const md_tf_operator *md_tf_operator_find(md_str name) {
    static const md_tf_operator other = {"", MD_TF_COMPUTE};
    for (size_t i = 0; i < MD_COUNT_OF(operators); i++)
        for (md_str rest = md_str_of(operators[i].names); rest.size > 0;)
            if (fits(md_str_cut(&rest, ' '), name))
                return &operators[i];
    return &other;
}
