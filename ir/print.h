/* Tensors and attributes in a few words, for people. Names go in as they are. */
#ifndef MD_IR_PRINT_H
#define MD_IR_PRINT_H

#include "ir/attr.h"

/* "0.5" or "[1, 2]" for a few numbers, and otherwise its type. */
void md_tensor_print(md_text *text, const md_tensor *tensor);
void md_tensor_print_type(md_text *text, const md_tensor *tensor); /* "float32[16, 16]" */
/* Its value, without its name. A long list or string is cut. */
void md_attr_print(md_text *text, const md_attr *attr);

#endif
