BStatefulPartitionedCall_1:0J\;”>
§¾ó®€?¼Ý>½
™>