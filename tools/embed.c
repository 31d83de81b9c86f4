/* Compiles a folder of YAML into the C tables of base/embedded.h.
 * usage: embed SYMBOL FOLDER OUTPUT.c */
#include "base/embedded.h"
#include "base/file.h"
#include "base/output.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct entry {
    md_str file, kind, name;
    uint32_t line;
    size_t index;
} entry;

typedef struct generator {
    md_arena *arena;
    md_text *out;
    MD_VEC(entry) entries;
} generator;

static void write_escaped(md_text *out, md_str bytes) {
    for (size_t i = 0; i < bytes.size; i++) {
        unsigned char byte = (unsigned char)bytes.data[i];
        if (byte < ' ' || byte > '~' || strchr("\"\\?", byte))
            md_text_format(out, "\\%03o", byte);
        else
            md_text_add_char(out, (char)byte);
    }
}

static void write_varint(md_text *out, uint32_t value) {
    for (; value >= 0x80; value >>= 7)
        md_text_format(out, "\\%03o", (value & 0x7F) | 0x80);
    md_text_format(out, "\\%03o", value);
}

static void write_tree(md_text *out, const md_yaml *node) {
    write_varint(out, node->kind);
    write_varint(out, node->is_plain);
    write_varint(out, node->line);
    write_varint(out, node->count);
    if (node->kind == MD_YAML_SCALAR) {
        write_escaped(out, (md_str){node->text, (size_t)node->count + 1});
        return;
    }
    size_t count = node->kind == MD_YAML_MAP ? 2 * (size_t)node->count : node->count;
    for (size_t i = 0; i < count; i++)
        write_tree(out, &node->items[i]);
}

static md_status write_item(generator *generator, md_str file, const md_yaml *item) {
    if (!md_yaml_is(item, MD_YAML_MAP) || item->count == 0)
        return md_yaml_error(item, "expected a mapping whose first key says what it is");
    const md_yaml *name = md_yaml_value(item, 0);
    if (name->kind == MD_YAML_MAP && md_yaml_get(name, "name"))
        name = md_yaml_get(name, "name");
    entry added = {file, md_yaml_str(md_yaml_key(item, 0)), md_yaml_str(name), item->line,
                   generator->entries.count};
    MD_PUSH(generator->arena, &generator->entries, added);
    const md_str labels[] = {added.file, added.kind, added.name};
    md_text_add(generator->out, "    {\"");
    for (size_t i = 0; i < MD_COUNT_OF(labels); i++) {
        write_escaped(generator->out, labels[i]);
        md_text_add(generator->out, "\", \"");
    }
    write_tree(generator->out, item);
    md_text_add(generator->out, "\"},\n");
    return MD_OK;
}

static md_status write_file(generator *generator, md_str file) {
    md_str bytes;
    const md_yaml *documents;
    MD_TRY(md_file_map(generator->arena, file.data, &bytes));
    MD_TRY(md_yaml_parse(generator->arena, bytes, &documents));
    for (size_t i = 0; i < documents->count; i++)
        for (size_t j = 0; j < md_yaml_item_count(&documents->items[i]); j++)
            MD_TRY(write_item(generator, file, md_yaml_item(&documents->items[i], j)));
    return MD_OK;
}

static int compare_entries(const void *first, const void *second) {
    const entry *a = first;
    const entry *b = second;
    int order = md_str_compare(a->name, b->name);
    return order ? order : md_str_compare(a->kind, b->kind);
}

static md_status write_index(generator *generator) {
    entry *entries = generator->entries.items;
    if (entries)
        qsort(entries, generator->entries.count, sizeof *entries, compare_entries);
    for (size_t i = 0; i < generator->entries.count; i++) {
        if (i > 0 && entries[i].name.size && compare_entries(&entries[i - 1], &entries[i]) == 0)
            return md_error(MD_ERR_INVALID, "%s:%u: %s '%s' also stands at %s:%u",
                            entries[i].file.data, entries[i].line, entries[i].kind.data,
                            entries[i].name.data, entries[i - 1].file.data, entries[i - 1].line);
        md_text_format(generator->out, "    %zu,\n", entries[i].index);
    }
    return MD_OK;
}

static md_status generate(md_arena *arena, const char *symbol, const char *folder,
                          const char *output) {
    generator generator = {.arena = arena};
    MD_TRY(md_text_create(arena, &generator.out));
    md_strs files;
    MD_TRY(md_folder_find_yaml(arena, folder, &files));
    md_text_add(generator.out, "#include \"base/embedded.h\"\n\n"
                               "static const md_embedded_item items[] = {\n");
    for (size_t i = 0; i < files.count; i++)
        MD_TRY_IN(write_file(&generator, files.items[i]), "%s", files.items[i].data);
    md_text_add(generator.out, "    {0}};\n\nstatic const uint32_t by_name[] = {\n");
    MD_TRY(write_index(&generator));
    md_text_format(generator.out, "    0};\n\nconst md_embedded %s = {items, by_name, %zu};\n",
                   symbol, generator.entries.count);
    MD_TRY(md_text_status(generator.out));
    return md_output_save(arena->allocator, output, md_text_str(generator.out));
}

int main(int argc, char **argv) {
    md_arena arena;
    md_arena_init(&arena, md_system_allocator());
    md_status status = argc == 4 ? generate(&arena, argv[1], argv[2], argv[3])
                                 : md_error(MD_ERR_USAGE, "usage: embed SYMBOL FOLDER OUTPUT.c");
    int exit_status = status ? EXIT_FAILURE : EXIT_SUCCESS;
    if (status)
        (void)fprintf(stderr, "embed: %s\n", md_status_message(status));
    md_status_free(status);
    md_arena_deinit(&arena);
    return exit_status;
}
