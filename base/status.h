/* Errors as values: a code and a message that gains context on its way up. */
#ifndef MD_BASE_STATUS_H
#define MD_BASE_STATUS_H

#include <stdarg.h>
#include <stdbool.h>

#define MD_MUST_USE __attribute__((warn_unused_result))
#define MD_PRINTF(format_index, first_index)                                                       \
    __attribute__((format(printf, format_index, first_index)))
#define MD_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef enum md_code {
    MD_ERR_NONE,
    MD_ERR_MEMORY,
    MD_ERR_IO,
    MD_ERR_NOT_FOUND,
    MD_ERR_INVALID,     /* The input breaks its format's rules. */
    MD_ERR_UNSUPPORTED, /* The input may be valid, and we cannot handle it. */
    MD_ERR_LIMIT,       /* The input passes one of our stated limits. */
    MD_ERR_MISMATCH,    /* Two results that should agree do not. */
    MD_ERR_USAGE,       /* The caller's options are wrong. */
} md_code;

/* MD_OK, or an owned error: return it or free it. */
typedef struct md_failure *md_status;
#define MD_OK ((md_status)0)

MD_MUST_USE MD_PRINTF(2, 3) __attribute__((returns_nonnull)) md_status
    md_error(md_code code, const char *format, ...);
MD_MUST_USE __attribute__((returns_nonnull)) md_status md_error_v(md_code code, const char *format,
                                                                  va_list arguments);
/* Appends the system's text for `error_number`: "writing 'a': No space left on device". */
MD_MUST_USE MD_PRINTF(2, 3) __attribute__((returns_nonnull)) md_status
    md_error_errno(int error_number, const char *format, ...);
/* Allocates nothing. */
MD_MUST_USE __attribute__((returns_nonnull)) md_status md_out_of_memory(void);

/* Takes `cause`, which is not MD_OK, and returns it as "context: message". */
MD_MUST_USE MD_PRINTF(2, 3) __attribute__((returns_nonnull)) md_status
    md_status_wrap(md_status cause, const char *format, ...);

md_code md_status_code(md_status status);
/* Borrowed from `status`. It may hold any bytes of a model's names: escape it for display. */
const char *md_status_message(md_status status);
void md_status_free(md_status status); /* Accepts MD_OK. */

/* For callers that carry on after a refusal. Frees `status` and returns MD_OK, unless it reports
 * a lack of memory, which must never change a result silently. */
MD_MUST_USE md_status md_status_forgive(md_status status);

#define MD_TRY(call)                                                                               \
    do {                                                                                           \
        md_status tried_ = (call);                                                                 \
        if (tried_)                                                                                \
            return tried_;                                                                         \
    } while (0)

/* As MD_TRY, and adds one link of context. */
#define MD_TRY_IN(call, ...)                                                                       \
    do {                                                                                           \
        md_status tried_ = (call);                                                                 \
        if (tried_)                                                                                \
            return md_status_wrap(tried_, __VA_ARGS__);                                            \
    } while (0)

/* Returns from the caller if an allocation gave NULL. */
#define MD_NEED(pointer)                                                                           \
    do {                                                                                           \
        if (!(pointer))                                                                            \
            return md_out_of_memory();                                                             \
    } while (0)

#endif
