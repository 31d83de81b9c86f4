/* NumPy's .npy: one array behind a short header. */
#ifndef MD_FORMATS_NPY_H
#define MD_FORMATS_NPY_H

#include "base/output.h"
#include "ir/tensor.h"

bool md_npy_recognises(md_str bytes);

/* Takes either byte order, either order of axes, and strings of fixed width. Pickled objects are
 * refused. The tensor is raw and aligned, and may point into `bytes`. */
MD_MUST_USE md_status md_npy_read(md_arena *arena, md_str bytes, const md_tensor **out_tensor);

/* Refuses a data type that NumPy lacks. The caller commits `output`. */
MD_MUST_USE md_status md_npy_write(md_arena *scratch, const md_tensor *tensor, md_output *output);

#endif
