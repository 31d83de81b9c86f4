BStatefulPartitionedCall_1:0J\;”>§¾ó®€?¾Ý>½
™>