#include "api/api.h"

_Static_assert((int)METADEF_ERROR_USAGE == (int)MD_ERR_USAGE,
               "the public codes are the inner ones");

const char *metadef_version(void) {
    return MD_VERSION;
}

metadef_code metadef_error_code(const metadef_error *error) {
    return (metadef_code)md_status_code((md_status)error);
}

const char *metadef_error_message(const metadef_error *error) {
    return error ? md_status_message((md_status)error) : "";
}

void metadef_error_free(metadef_error *error) {
    md_status_free((md_status)error);
}
