#include "base/status.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct md_failure {
    md_code code;
    const char *message;
};

static const struct md_failure out_of_memory = {MD_ERR_MEMORY, "out of memory"};

md_status md_out_of_memory(void) {
    return (md_status)&out_of_memory;
}

/* One block holds the failure and its text, "FORMAT: CAUSE". NULL if there is no memory. */
static md_status compose(md_code code, const char *cause, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    int measured = vsnprintf(NULL, 0, format, again);
    va_end(again);
    size_t length = measured > 0 ? (size_t)measured : 0;
    size_t cause_length = cause ? strlen(cause) + 2 : 0;
    struct md_failure *failure = malloc(sizeof *failure + length + cause_length + 1);
    if (!failure)
        return NULL;
    char *message = (char *)(failure + 1);
    message[0] = '\0';
    (void)vsnprintf(message, length + 1, format, arguments);
    if (cause)
        (void)snprintf(message + length, cause_length + 1, ": %s", cause);
    *failure = (struct md_failure){code, message};
    return failure;
}

md_status md_error_v(md_code code, const char *format, va_list arguments) {
    md_status status = compose(code, NULL, format, arguments);
    return status ? status : md_out_of_memory();
}

md_status md_error(md_code code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    md_status status = md_error_v(code, format, arguments);
    va_end(arguments);
    return status;
}

md_status md_error_errno(int error_number, const char *format, ...) {
    md_code code = MD_ERR_IO;
    if (error_number == ENOENT)
        code = MD_ERR_NOT_FOUND;
    else if (error_number == ENOMEM)
        code = MD_ERR_MEMORY;
    char buffer[128];
    const char *cause = strerror_r(error_number, buffer, sizeof buffer);
    va_list arguments;
    va_start(arguments, format);
    md_status status = compose(code, cause, format, arguments);
    va_end(arguments);
    return status ? status : md_out_of_memory();
}

md_status md_status_wrap(md_status cause, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    md_status wrapped = compose(cause->code, cause->message, format, arguments);
    va_end(arguments);
    if (!wrapped)
        return cause;
    md_status_free(cause);
    return wrapped;
}

md_code md_status_code(md_status status) {
    return status ? status->code : MD_ERR_NONE;
}

const char *md_status_message(md_status status) {
    return status ? status->message : "";
}

void md_status_free(md_status status) {
    if (status != &out_of_memory)
        free(status);
}

md_status md_status_forgive(md_status status) {
    if (md_status_code(status) == MD_ERR_MEMORY)
        return status;
    md_status_free(status);
    return MD_OK;
}
