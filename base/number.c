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

static md_digits spell_decimal(bool is_negative, uint64_t scaled, int decimals) {
    char reversed[sizeof(md_digits)];
    int count = 0;
    for (int place = 0; scaled || place <= decimals; place++, scaled /= 10) {
        if (decimals && place == decimals)
            reversed[count++] = '.';
        reversed[count++] = (char)('0' + scaled % 10);
    }
    if (is_negative)
        reversed[count++] = '-';
    md_digits digits = {""};
    for (int i = 0; i < count; i++)
        digits.text[i] = reversed[count - 1 - i];
    return digits;
}

/* Gives what shortest_digits would, for the floats that %g writes without an exponent. A float
 * times a power of ten up to 1e12 is exact in a double, so its digits are rounded only once. */
static bool find_plain_digits(float value, md_digits *out_digits) {
    enum { MOST_DECIMALS = 12, SPARE_BITS = DBL_MANT_DIG - FLT_MANT_DIG };
    double size = fabs((double)value);
    if (!(size >= 1e-4 && size < 1e6))
        return false;
    double scale = 1;
    for (int decimals = 0; decimals <= MOST_DECIMALS; decimals++) {
        double scaled = rint(size * scale);
        double candidate = scaled / scale;
        uint64_t bits;
        memcpy(&bits, &candidate, sizeof bits);
        /* Halfway between two floats, rounding twice may not give what a parser gives. */
        if (bits << (64 - SPARE_BITS) == UINT64_C(1) << 63)
            return false;
        if ((float)candidate == (float)size) {
            *out_digits = spell_decimal(value < 0, (uint64_t)scaled, decimals);
            return true;
        }
        scale *= 10;
    }
    return false;
}

md_digits md_digits_of_float(float value) {
    md_digits digits;
    return find_plain_digits(value, &digits) ? digits : shortest_digits(value, true);
}
