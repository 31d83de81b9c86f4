#include "base/number.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_NUMBER = 400 };

/* The C library keeps this locale ready, so asking for it allocates nothing. */
static locale_t enter_plain_locale(void) {
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_plain_locale(locale_t previous) {
    freelocale(uselocale(previous));
}

bool md_parse_uint(md_str text, uint64_t *out_value) {
    if (md_str_starts_with(text, "+"))
        text = md_str_slice(text, 1, text.size);
    uint64_t value = 0;
    for (size_t i = 0; i < text.size; i++) {
        unsigned digit = (unsigned)(text.data[i] - '0');
        if (digit > 9 || __builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, digit, &value))
            return false;
    }
    *out_value = value;
    return text.size > 0;
}

bool md_parse_int(md_str text, int64_t *out_value) {
    bool is_negative = md_str_starts_with(text, "-");
    uint64_t magnitude;
    if (md_str_starts_with(text, "-+") ||
        !md_parse_uint(md_str_slice(text, is_negative, text.size), &magnitude) ||
        magnitude > (uint64_t)INT64_MAX + is_negative)
        return false;
    *out_value = (int64_t)(is_negative ? 0 - magnitude : magnitude);
    return true;
}

static bool parse_real(md_str text, bool is_single, double *out_value) {
    char buffer[LONGEST_NUMBER];
    if (text.size == 0 || text.size >= sizeof buffer || text.data[0] <= ' ')
        return false;
    memcpy(buffer, text.data, text.size);
    buffer[text.size] = '\0';
    char *end;
    locale_t previous = enter_plain_locale();
    *out_value = is_single ? (double)strtof(buffer, &end) : strtod(buffer, &end);
    leave_plain_locale(previous);
    return end == buffer + text.size;
}

bool md_parse_double(md_str text, double *out_value) {
    return parse_real(text, false, out_value);
}

bool md_parse_float(md_str text, float *out_value) {
    double value;
    if (!parse_real(text, true, &value))
        return false;
    *out_value = (float)value;
    return true;
}

size_t md_format_v(char *buffer, size_t capacity, const char *format, va_list arguments) {
    va_list copy;
    va_copy(copy, arguments);
    locale_t previous = enter_plain_locale();
    int length = vsnprintf(buffer, capacity, format, copy);
    leave_plain_locale(previous);
    va_end(copy);
    return length > 0 ? (size_t)length : 0;
}

size_t md_format(char *buffer, size_t capacity, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t length = md_format_v(buffer, capacity, format, arguments);
    va_end(arguments);
    return length;
}

static md_digits shortest_digits(double value, bool is_single) {
    md_digits digits = {"nan"};
    if (isnan(value))
        return digits;
    /* For a normal number, %g at the type's guaranteed precision already drops spare digits. */
    bool is_subnormal = fabs(value) < (is_single ? FLT_MIN : DBL_MIN);
    int guaranteed = is_single ? FLT_DIG : DBL_DIG;
    for (int precision = is_subnormal ? 1 : guaranteed; precision <= DBL_DECIMAL_DIG; precision++) {
        size_t size = md_format(digits.text, sizeof digits.text, "%.*g", precision, value);
        double back;
        if (parse_real((md_str){digits.text, size}, is_single, &back) && back == value)
            break;
    }
    return digits;
}

md_digits md_digits_of_double(double value) {
    return shortest_digits(value, false);
}

md_digits md_digits_of_float(float value) {
    return shortest_digits(value, true);
}
