/* Changes text by whole numbers, words, list items and lines, so that most of it still parses. */
#include "tests/fuzz/fuzz.h"

#include <ctype.h>

#define PICK(random, array) ((array)[md_random_below((random), MD_COUNT_OF(array))])

static const char *const edge_numbers[] = {
    "0",
    "0",
    "-1",
    "1",
    "-2",
    "64",
    "65",
    "255",
    "4097",
    "65536",
    "1000000",
    "16777216",
    "1073741823",
    "2147483647",
    "-2147483648",
    "4294967296",
    "1099511627776",
    "4611686018427387904",
    "9223372036854775807",
    "-9223372036854775807",
    "-9223372036854775808",
    "0.0",
    "0.5",
    "-1.0",
    "1.0e-40",
    "1.0e+9",
    "3.0e+38",
    ".nan",
    ".inf",
    "-.inf",
    "null",
    "N",
};

static const char *const common_words[] = {
    "float32", "float64", "float16",   "int64", "int32", "int8", "uint8",    "uint64", "int4",
    "bool",    "string",  "complex64", "true",  "false", "null", "none",     "[]",     "{}",
    "\"\"",    "[0]",     "[1, 1]",    "&a",    "*a",    "<<",   "!!binary",
};

static bool is_word_byte(char byte) {
    return isalnum((unsigned char)byte) || byte == '_' || byte == '.' || byte == '-';
}

static bool is_item_byte(char byte) {
    return !strchr(",[]{}()\n", byte);
}

static bool is_line_byte(char byte) {
    return byte != '\n';
}

/* The run of such bytes at or after a random place. */
static md_str pick_run(md_random *random, md_str text, bool (*belongs)(char)) {
    size_t start = md_random_below(random, text.size + 1);
    while (start < text.size && !belongs(text.data[start]))
        start++;
    size_t end = start;
    while (start > 0 && belongs(text.data[start - 1]))
        start--;
    while (end < text.size && belongs(text.data[end]))
        end++;
    return (md_str){text.data + start, end - start};
}

static bool is_number(md_str word) {
    return word.size && isdigit((unsigned char)word.data[word.size > 1 && word.data[0] == '-']);
}

static md_str pick_word(md_random *random, md_str text, bool wants_number) {
    md_str word = pick_run(random, text, is_word_byte);
    for (int tries = 0; tries < 30 && is_number(word) != wants_number; tries++)
        word = pick_run(random, text, is_word_byte);
    return word;
}

/* A word of the donor that follows the same bytes, such as another operator after "op: ". */
static md_str pick_peer(md_random *random, md_str text, md_str word, md_str donor) {
    size_t start = (size_t)(word.data - text.data);
    md_str lead = md_str_slice(text, start < 4 ? 0 : start - 4, start);
    md_str rest = md_str_slice(donor, md_random_below(random, donor.size + 1), donor.size);
    if (md_str_find(rest, lead) == MD_STR_NOT_FOUND)
        rest = donor;
    size_t at = md_str_find(rest, lead);
    if (at == MD_STR_NOT_FOUND)
        return pick_word(random, donor, false);
    rest = md_str_slice(rest, at + lead.size, rest.size);
    size_t size = 0;
    while (size < rest.size && is_word_byte(rest.data[size]))
        size++;
    return md_str_slice(rest, 0, size);
}

static void replace(md_str text, md_str old, md_str first, const char *second, md_text *out) {
    size_t start = (size_t)(old.data - text.data);
    md_text_add_str(out, md_str_slice(text, 0, start));
    md_text_add_str(out, first);
    md_text_add(out, second);
    md_text_add_str(out, md_str_slice(text, start + old.size, text.size));
}

/* Puts `added` and the separator before a run, or removes that run with its separator. */
static void add_or_remove(md_random *random, md_str text, md_str run, md_str added,
                          const char *separator, md_text *out) {
    if (md_random_below(random, 2)) {
        replace(text, (md_str){run.data, 0}, added, separator, out);
        return;
    }
    run.size += run.data + run.size < text.data + text.size && run.data[run.size] == separator[0];
    replace(text, run, MD_STR(""), "", out);
}

void fuzz_mutate_text(md_random *random, md_str text, md_str donor, md_text *out) {
    static const char *const small_numbers[] = {"0", "1", "2",  "3",  "4",
                                                "5", "8", "13", "-1", "-3"};
    const md_str nothing = MD_STR("");
    md_str word = pick_word(random, text, false);
    md_str item = pick_run(random, text, is_item_byte);
    switch (md_random_below(random, 10)) {
    case 0:
    case 1:
    case 2:
        replace(text, pick_word(random, text, true), nothing, PICK(random, edge_numbers), out);
        break;
    case 3:
        replace(text, pick_word(random, text, true), nothing, PICK(random, small_numbers), out);
        break;
    case 4:
        replace(text, word, nothing, PICK(random, common_words), out);
        break;
    case 5:
    case 6:
        replace(text, word, pick_peer(random, text, word, donor), "", out);
        break;
    case 7:
        add_or_remove(random, text, item, item, ",", out);
        break;
    case 8:
        replace(text, item, pick_run(random, donor, is_item_byte), "", out);
        break;
    default:
        add_or_remove(random, text, pick_run(random, text, is_line_byte),
                      pick_run(random, donor, is_line_byte), "\n", out);
    }
}
