/* The structure that every graph keeps, after import and after each phase of rewriting. */
#ifndef MD_IR_VERIFY_H
#define MD_IR_VERIFY_H

#include "ir/graph.h"

/* Every value that is read is defined and in scope, ids are unique, and there is no cycle. */
MD_MUST_USE md_status md_model_verify(const md_model *model);

#endif
