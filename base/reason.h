/* For work that carries on after a refusal, and later tells why it was refused. */
#ifndef MD_BASE_REASON_H
#define MD_BASE_REASON_H

#include "base/str.h"

/* As md_status_forgive, and first copies the message into `arena`. MD_OK leaves *out_reason alone.
 */
MD_MUST_USE md_status md_status_keep_reason(md_status status, md_arena *arena, md_str *out_reason);

#endif
