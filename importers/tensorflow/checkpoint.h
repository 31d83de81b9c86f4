/* The stored values of variables: a bundle (PREFIX.index with PREFIX.data-*), or the older single
 * file (PREFIX, or its shards PREFIX-00000-of-00002). */
#ifndef MD_IMPORTERS_TENSORFLOW_CHECKPOINT_H
#define MD_IMPORTERS_TENSORFLOW_CHECKPOINT_H

#include "importers/tensorflow/values.h"
#include "ir/source.h"

typedef struct md_tf_checkpoint md_tf_checkpoint;

/* Opens all its files through `source`. The result is NULL if there are none. */
MD_MUST_USE md_status md_tf_checkpoint_open(md_source *source, md_str prefix,
                                            md_tf_checkpoint **out_checkpoint);

/* `part` is empty, or names a part of a partitioned variable as a saver does: "6 4 0,3:-" is the
 * first three rows of six. The result is NULL if the checkpoint does not hold it. */
MD_MUST_USE md_status md_tf_checkpoint_read(md_tf_checkpoint *checkpoint, md_str name, md_str part,
                                            const md_tensor **out_tensor);

#endif
