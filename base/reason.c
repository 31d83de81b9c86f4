#include "base/reason.h"

md_status md_status_keep_reason(md_status status, md_arena *arena, md_str *out_reason) {
    if (!status || md_status_code(status) == MD_ERR_MEMORY)
        return status;
    md_status copied = md_str_copy(arena, md_str_of(md_status_message(status)), out_reason);
    md_status_free(status);
    return copied;
}
