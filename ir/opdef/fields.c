/* The small forms that recur in a definition. */
#include "ir/opdef/compile.h"

#include "base/suggest.h"

#include <limits.h>

md_status md_read_flag(const md_yaml *map, const char *key, int version, bool *out_flag) {
    const md_yaml *node = md_yaml_get(map, key);
    *out_flag = false;
    if (!node)
        return MD_OK;
    md_str rest;
    MD_TRY(md_read_versioned(node, version, &rest, out_flag));
    bool is_range = rest.size == 0 && node->count > 0;
    return is_range ? MD_OK : md_yaml_to_bool(node, out_flag);
}

md_status md_read_count(const md_yaml *map, const char *key, int most, int *value) {
    const md_yaml *node = md_yaml_get(map, key);
    if (!node)
        return MD_OK;
    int64_t count;
    MD_TRY(md_yaml_to_int(node, &count));
    if (count < 0 || count > most)
        return md_yaml_error(node, "'%s' must lie between 0 and %d", key, most);
    *value = (int)count;
    return MD_OK;
}

md_status md_read_entry(const md_yaml *entry, const char *known_keys, int version, md_str *out_name,
                        bool *out_applies) {
    const md_yaml *name;
    MD_TRY(md_yaml_expect(entry, MD_YAML_MAP));
    MD_TRY(md_yaml_check_keys(entry, known_keys));
    MD_TRY(md_yaml_require(entry, "name", &name));
    MD_TRY(md_yaml_to_str(name, out_name));
    if (out_name->size == 0)
        return md_yaml_error(name, "the name is empty");
    int since = 0;
    int until = INT_MAX;
    MD_TRY(md_read_count(entry, "since", INT_MAX, &since));
    MD_TRY(md_read_count(entry, "until", INT_MAX, &until));
    *out_applies = since <= version && version < until;
    return MD_OK;
}

md_status md_read_same_as(const md_yaml *node, const md_port_defs *inputs,
                          md_port_def **out_input) {
    static const char prefix[] = "same_as_";
    *out_input = NULL;
    if (!md_str_starts_with(md_yaml_str(node), prefix))
        return MD_OK;
    md_str name = md_str_slice(md_yaml_str(node), strlen(prefix), SIZE_MAX);
    size_t index = md_ports_find(inputs, name);
    if (index == inputs->count && md_str_is(name, "input"))
        index = 0;
    if (index >= inputs->count)
        return md_yaml_error(node, "'%s' names no input that stands before it", node->text);
    *out_input = &inputs->items[index];
    return MD_OK;
}

md_status md_expect_word(const md_yaml *node, const char *known, const char *what) {
    md_suggestion suggestion = {0};
    MD_TRY(md_yaml_to_str(node, &suggestion.typed));
    for (md_str rest = md_str_of(known); rest.size;) {
        md_str word = md_str_cut(&rest, ' ');
        if (md_str_equal(word, suggestion.typed))
            return MD_OK;
        md_suggestion_offer(&suggestion, word);
    }
    if (suggestion.best.size == 0)
        return md_yaml_error(node, "unknown %s '%s'; expected one of: %s", what, node->text, known);
    return md_status_wrap(md_suggestion_error(&suggestion, MD_ERR_INVALID, what), "line %u",
                          node->line);
}
