/* Counts a negative index from the end. The first that is below `lowest` or past the end is kept
 * for the host, which then fails the run. */
DEVICE int check_index(const arguments *p, i64 index, int lowest, int size) {
    if (index >= lowest && index < size)
        return (int)(index < 0 ? index + size : index);
    if (compare_and_swap(p->fault, 0, p->indexer) == 0) {
        p->fault[1] = size;
        p->fault[2] = (int)(u32)index;
        p->fault[3] = (int)(u32)((u64)index >> 32);
    }
    return 0;
}
