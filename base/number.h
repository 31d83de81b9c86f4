/* Numbers to and from text, the same in every locale. */
#ifndef MD_BASE_NUMBER_H
#define MD_BASE_NUMBER_H

#include "base/str.h"

/* Each accepts the whole text or nothing. Integers are decimal, and must fit. */
bool md_parse_int(md_str text, int64_t *out_value);
bool md_parse_uint(md_str text, uint64_t *out_value);
bool md_parse_double(md_str text, double *out_value); /* Also "inf" and "nan". */
bool md_parse_float(md_str text, float *out_value);   /* Rounds once, not through a double. */

typedef struct md_digits {
    char text[32];
} md_digits;

/* The fewest digits that read back exactly: "0.1", "3", "1e-05", "-inf", "nan". */
md_digits md_digits_of_double(double value);
md_digits md_digits_of_float(float value);

/* As vsnprintf, with a decimal point. Leaves `arguments` unread, and returns the full length. */
size_t md_format_v(char *buffer, size_t capacity, const char *format, va_list arguments);
MD_PRINTF(3, 4) size_t md_format(char *buffer, size_t capacity, const char *format, ...);

#endif
