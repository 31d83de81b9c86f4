/* Reading values from a YAML tree. */
#include "base/yaml.h"

#include "base/number.h"
#include "base/suggest.h"

#include <math.h>

static const char *const kind_names[] = {"a single value", "a list", "a mapping"};

md_status md_yaml_error(const md_yaml *node, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    md_status status = md_error_v(MD_ERR_INVALID, format, arguments);
    va_end(arguments);
    return node ? md_status_wrap(status, "line %u", node->line) : status;
}

bool md_yaml_is(const md_yaml *node, md_yaml_kind kind) {
    return node && node->kind == kind;
}

md_str md_yaml_str(const md_yaml *node) {
    return md_yaml_is(node, MD_YAML_SCALAR) ? (md_str){node->text, node->count} : MD_STR("");
}

static bool is_among(md_str word, const char *words) {
    for (md_str rest = md_str_of(words); rest.size;)
        if (md_str_equal(md_str_cut(&rest, ' '), word))
            return true;
    return false;
}

bool md_yaml_is_null(const md_yaml *node) {
    if (!node)
        return true;
    if (node->kind != MD_YAML_SCALAR || !node->is_plain || node->count > 4)
        return false;
    return node->count == 0 || is_among(md_yaml_str(node), "~ null Null NULL");
}

const md_yaml *md_yaml_key(const md_yaml *map, size_t index) {
    return &map->items[2 * index];
}

const md_yaml *md_yaml_value(const md_yaml *map, size_t index) {
    return &map->items[2 * index + 1];
}

const md_yaml *md_yaml_get(const md_yaml *map, const char *key) {
    md_str wanted = md_str_of(key);
    for (size_t i = 0; md_yaml_is(map, MD_YAML_MAP) && i < map->count; i++)
        if (md_str_equal(md_yaml_str(md_yaml_key(map, i)), wanted))
            return md_yaml_value(map, i);
    return NULL;
}

size_t md_yaml_item_count(const md_yaml *node) {
    return md_yaml_is(node, MD_YAML_LIST) ? node->count : !md_yaml_is_null(node);
}

const md_yaml *md_yaml_item(const md_yaml *node, size_t index) {
    return md_yaml_is(node, MD_YAML_LIST) ? &node->items[index] : node;
}

static md_status unexpected(const md_yaml *node, const char *wanted) {
    if (md_yaml_is_null(node))
        return md_yaml_error(node, "expected %s, and found nothing", wanted);
    if (node->kind == MD_YAML_SCALAR)
        return md_yaml_error(node, "expected %s, and found '%.80s'", wanted, node->text);
    return md_yaml_error(node, "expected %s, and found %s", wanted, kind_names[node->kind]);
}

md_status md_yaml_expect(const md_yaml *node, md_yaml_kind kind) {
    return md_yaml_is(node, kind) ? MD_OK : unexpected(node, kind_names[kind]);
}

md_status md_yaml_to_str(const md_yaml *node, md_str *out_value) {
    *out_value = md_yaml_str(node);
    return md_yaml_expect(node, MD_YAML_SCALAR);
}

md_status md_yaml_to_int(const md_yaml *node, int64_t *out_value) {
    return md_parse_int(md_yaml_str(node), out_value) ? MD_OK : unexpected(node, "an integer");
}

md_status md_yaml_to_double(const md_yaml *node, double *out_value) {
    md_str text = md_yaml_str(node);
    if (md_parse_double(text, out_value))
        return MD_OK;
    if (is_among(text, ".inf .Inf .INF +.inf +.Inf +.INF"))
        *out_value = INFINITY;
    else if (is_among(text, "-.inf -.Inf -.INF"))
        *out_value = -INFINITY;
    else if (is_among(text, ".nan .NaN .NAN"))
        *out_value = NAN;
    else
        return unexpected(node, "a number");
    return MD_OK;
}

md_status md_yaml_to_bool(const md_yaml *node, bool *out_value) {
    md_str text = md_yaml_str(node);
    *out_value = is_among(text, "true True TRUE yes Yes YES");
    if (*out_value || is_among(text, "false False FALSE no No NO"))
        return MD_OK;
    return unexpected(node, "true or false");
}

md_status md_yaml_require(const md_yaml *map, const char *key, const md_yaml **out_value) {
    MD_TRY(md_yaml_expect(map, MD_YAML_MAP));
    *out_value = md_yaml_get(map, key);
    return *out_value ? MD_OK : md_yaml_error(map, "the key '%s' is missing", key);
}

md_status md_yaml_check_keys(const md_yaml *map, const char *known) {
    MD_TRY(md_yaml_expect(map, MD_YAML_MAP));
    for (size_t i = 0; i < map->count; i++) {
        const md_yaml *key = md_yaml_key(map, i);
        if (is_among(md_yaml_str(key), known))
            continue;
        md_suggestion suggestion = {.typed = md_yaml_str(key)};
        for (md_str rest = md_str_of(known); rest.size;)
            md_suggestion_offer(&suggestion, md_str_cut(&rest, ' '));
        return md_status_wrap(md_suggestion_error(&suggestion, MD_ERR_INVALID, "key"), "line %u",
                              key->line);
    }
    return MD_OK;
}
