#include "base/suggest.h"

enum { LONGEST_NAME = 96 };

static int lower(char byte) {
    return byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte;
}

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Insertions, deletions, changes and swaps of neighbours count one each; case is free. */
static size_t edit_distance(md_str a, md_str b) {
    size_t rows[3][LONGEST_NAME + 1] = {{0}};
    for (size_t i = 0; i <= a.size; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        const size_t *two_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= b.size; j++) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }
            size_t changed = above[j - 1] + (lower(a.data[i - 1]) != lower(b.data[j - 1]));
            row[j] = smaller(changed, smaller(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && a.data[i - 1] == b.data[j - 2] && a.data[i - 2] == b.data[j - 1])
                row[j] = smaller(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a.size % 3][b.size];
}

/* One byte for a letter of two, and none for a combining accent. */
static md_str letters_of(md_str name, char *letters) {
    size_t count = 0;
    for (size_t i = 0; i < name.size; i++) {
        uint8_t byte = (uint8_t)name.data[i];
        if (byte == 0xCC)
            i++;
        else if (byte < 0xC0)
            letters[count++] = (char)byte;
    }
    return (md_str){letters, count};
}

void md_suggestion_offer(md_suggestion *suggestion, md_str candidate) {
    md_str typed = suggestion->typed;
    if (typed.size > LONGEST_NAME || candidate.size > LONGEST_NAME)
        return;
    char typed_letters[LONGEST_NAME];
    char candidate_letters[LONGEST_NAME];
    size_t distance =
        edit_distance(letters_of(typed, typed_letters), letters_of(candidate, candidate_letters));
    bool is_part = typed.size >= 3 && md_str_find(candidate, typed) != MD_STR_NOT_FOUND;
    bool is_close = is_part || (distance <= 1 + typed.size / 4 && distance < typed.size);
    if (is_close && (!suggestion->best.size || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

md_status md_suggestion_error(const md_suggestion *suggestion, md_code code, const char *what) {
    if (!suggestion->best.size)
        return md_error(code, "unknown %s '%.*s'", what, MD_STR_ARG(suggestion->typed));
    return md_error(code, "unknown %s '%.*s'; did you mean '%.*s'?", what,
                    MD_STR_ARG(suggestion->typed), MD_STR_ARG(suggestion->best));
}
