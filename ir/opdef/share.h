/* Built-in definitions that are compiled once for many models. */
#ifndef MD_IR_OPDEF_SHARE_H
#define MD_IR_OPDEF_SHARE_H

#include "ir/opdef.h"

/* From now on `opdefs` takes them from `lender`, which must outlive it and hold none of a user's.
 * Those that share a lender must be in one thread. */
void md_opdefs_borrow_builtins(md_opdefs *opdefs, md_opdefs *lender);

#endif
