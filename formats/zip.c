/* Offsets into records are those of PKWARE's APPNOTE, section 4.3. */
#include "formats/zip.h"

enum {
    LOCAL_HEADER_BYTES = 30,
    ENTRY_BYTES = 46,
    END_BYTES = 22,
    END64_BYTES = 56,
    LOCATOR_BYTES = 20,
    MAX_COMMENT_BYTES = 0xffff,
    ZIP64_FIELD = 1,
    ENCRYPTED_FLAG = 1,
};

/* A little-endian number, from a record that is known to be long enough. */
static uint64_t number_at(md_str record, size_t offset, size_t size_bytes) {
    uint64_t value = 0;
    for (size_t i = size_bytes; i-- > 0;)
        value = value << 8 | (uint8_t)record.data[offset + i];
    return value;
}

static bool take_range(md_str bytes, uint64_t offset, uint64_t size, md_str *out_range) {
    if (offset > bytes.size || size > bytes.size - offset)
        return false;
    *out_range = md_str_slice(bytes, offset, offset + size);
    return true;
}

static bool take_record(md_str bytes, uint64_t offset, size_t size, const char *signature,
                        md_str *out_record) {
    return take_range(bytes, offset, size, out_record) &&
           md_str_starts_with(*out_record, signature);
}

bool md_zip_has_signature(md_str file) {
    return md_str_starts_with(file, "PK\3\4");
}

static bool find_directory(md_str file, md_str *out_directory, uint64_t *out_count) {
    md_str end, locator;
    size_t comment = 0;
    while (!take_record(file, file.size - END_BYTES - comment, END_BYTES, "PK\5\6", &end))
        if (++comment > MAX_COMMENT_BYTES)
            return false;
    size_t end_offset = (size_t)(end.data - file.data);
    if (!take_record(file, end_offset - LOCATOR_BYTES, LOCATOR_BYTES, "PK\6\7", &locator)) {
        *out_count = number_at(end, 10, 2);
        return take_range(file, number_at(end, 16, 4), number_at(end, 12, 4), out_directory);
    }
    if (!take_record(file, number_at(locator, 8, 8), END64_BYTES, "PK\6\6", &end))
        return false;
    *out_count = number_at(end, 32, 8);
    return take_range(file, number_at(end, 48, 8), number_at(end, 40, 8), out_directory);
}

static md_str find_zip64_field(md_str extra) {
    md_str header, field;
    while (take_range(extra, 0, 4, &header) &&
           take_range(extra, 4, number_at(header, 2, 2), &field)) {
        if (number_at(header, 0, 2) == ZIP64_FIELD)
            return field;
        extra = md_str_slice(extra, 4 + field.size, extra.size);
    }
    return (md_str){0};
}

/* A 32-bit number with every bit set stands for the next number of the ZIP64 field. */
static uint64_t widen(uint64_t number, md_str *zip64_field) {
    if (number != UINT32_MAX || zip64_field->size < 8)
        return number;
    number = number_at(*zip64_field, 0, 8);
    *zip64_field = md_str_slice(*zip64_field, 8, zip64_field->size);
    return number;
}

/* Reads the first entry of *directory, and removes it from there. */
static bool take_member(md_str file, md_str *directory, md_zip_member *member) {
    md_str entry, extra, header;
    if (!take_record(*directory, 0, ENTRY_BYTES, "PK\1\2", &entry) ||
        !take_range(*directory, ENTRY_BYTES, number_at(entry, 28, 2), &member->name) ||
        !take_range(*directory, ENTRY_BYTES + member->name.size, number_at(entry, 30, 2), &extra))
        return false;
    size_t entry_size = ENTRY_BYTES + member->name.size + extra.size + number_at(entry, 32, 2);
    *directory = md_str_slice(*directory, entry_size, directory->size);

    md_str zip64_field = find_zip64_field(extra);
    uint64_t full_size = widen(number_at(entry, 24, 4), &zip64_field);
    uint64_t size = widen(number_at(entry, 20, 4), &zip64_field);
    uint64_t offset = widen(number_at(entry, 42, 4), &zip64_field);
    if (!take_record(file, offset, LOCAL_HEADER_BYTES, "PK\3\4", &header) ||
        !take_range(file,
                    offset + header.size + number_at(header, 26, 2) + number_at(header, 28, 2),
                    size, &member->bytes))
        return false;
    member->is_stored = number_at(entry, 10, 2) == 0 && size == full_size &&
                        !(number_at(entry, 8, 2) & ENCRYPTED_FLAG);
    return true;
}

bool md_zip_has_member(md_str file, const char *suffix) {
    md_str directory;
    uint64_t count;
    md_zip_member member;
    if (!md_zip_has_signature(file) || !find_directory(file, &directory, &count))
        return false;
    while (take_member(file, &directory, &member))
        if (md_str_ends_with(member.name, suffix))
            return true;
    return false;
}

md_status md_zip_read(md_arena *arena, md_str file, md_zip *out_zip) {
    *out_zip = (md_zip){0};
    md_str directory;
    uint64_t count;
    if (!find_directory(file, &directory, &count) || count > directory.size / ENTRY_BYTES)
        return md_error(MD_ERR_INVALID, "the zip directory is missing: the file may be cut short");
    MD_NEW(arena, out_zip->members, count);
    for (size_t i = 0; i < count; i++) {
        md_zip_member *member = &out_zip->members[i];
        if (!take_member(file, &directory, member))
            return md_error(MD_ERR_INVALID, "entry %zu of the zip directory is damaged", i);
        MD_TRY(md_map_put(&out_zip->by_name, arena, member->name, member));
    }
    out_zip->member_count = count;
    return MD_OK;
}

const md_zip_member *md_zip_find_suffix(const md_zip *zip, const char *suffix) {
    for (size_t i = 0; i < zip->member_count; i++)
        if (md_str_ends_with(zip->members[i].name, suffix))
            return &zip->members[i];
    return NULL;
}
