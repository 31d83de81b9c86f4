/* Operators on strings, which are UTF-8. */
#include "base/map.h"
#include "base/regex.h"
#include "base/unicode.h"
#include "ir/eval/evaluator.h"
#include "ir/infer.h"
#include "ir/ops/families.h"

#include <locale.h>
#include <wctype.h>

static md_status infer_concat(md_infer *infer) {
    md_shape shape;
    md_infer_shape(infer, 0, &shape);
    MD_TRY(
        md_infer_broadcast(infer, &shape, md_infer_rank(infer, 1), md_infer_type(infer, 1)->dims));
    return md_infer_set_shape(infer, 0, shape.rank, shape.dims);
}

static md_str broadcast_string(const md_tensor *tensor, const md_tensor *to, size_t index) {
    return (
        (const md_str *)tensor->data)[md_tensor_broadcast_index(tensor, to->rank, to->dims, index)];
}

static md_status run_concat(md_run *run) {
    md_tensor *y = run->outputs[0];
    md_str *joined = y->data;
    int64_t size_bytes = 0;
    for (size_t i = 0; i < y->count; i++) {
        md_str first = broadcast_string(run->inputs[0], y, i);
        md_str second = broadcast_string(run->inputs[1], y, i);
        size_bytes += (int64_t)(first.size + second.size);
        MD_TRY(md_evaluator_admit(run->evaluator, MD_UINT8, 1, &size_bytes));
        MD_TRY(md_str_join(run->scratch, first, "", second, &joined[i]));
    }
    return MD_OK;
}

static md_status infer_split(md_infer *infer) {
    const md_type *x = md_infer_type(infer, 0);
    if (x->rank == MD_RANK_UNKNOWN)
        return MD_OK;
    md_dim dims[MD_MAX_RANK + 1];
    for (int axis = 0; axis <= x->rank; axis++)
        dims[axis] = axis < x->rank ? x->dims[axis] : md_dim_unknown();
    MD_TRY(md_infer_set_shape(infer, 0, x->rank + 1, dims));
    return md_infer_copy_shape(infer, 1, 0);
}

static bool is_blank(char byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

/* The number of bytes at the start that are blank, or that are not. */
static size_t count_leading(md_str text, bool are_blank) {
    size_t count = 0;
    while (count < text.size && is_blank(text.data[count]) == are_blank)
        count++;
    return count;
}

/* As Python's str.split. */
static md_status split_string(md_run *run, md_str text, md_strs *parts) {
    md_str delimiter = md_attr_string(md_view_attr(run->view, "delimiter"));
    int64_t cuts_left = md_attr_int(md_view_attr(run->view, "maxsplit"), -1);
    for (;; cuts_left -= cuts_left > 0) {
        if (delimiter.size == 0) {
            text = md_str_slice(text, count_leading(text, true), text.size);
            if (text.size == 0)
                return MD_OK;
        }
        size_t end = delimiter.size ? md_str_find(text, delimiter) : count_leading(text, false);
        if (cuts_left == 0)
            end = MD_STR_NOT_FOUND;
        MD_PUSH(run->scratch, parts, md_str_slice(text, 0, end));
        if (end == MD_STR_NOT_FOUND)
            return MD_OK;
        text = md_str_slice(text, end + delimiter.size, text.size);
    }
}

static md_status run_split(md_run *run) {
    const md_tensor *x = run->inputs[0];
    md_strs *parts;
    MD_NEW(run->scratch, parts, x->count);
    size_t width = 0;
    for (size_t i = 0; i < x->count; i++) {
        MD_TRY(split_string(run, ((const md_str *)x->data)[i], &parts[i]));
        width = parts[i].count > width ? parts[i].count : width;
        if (md_run_output(run, 1))
            md_tensor_set_int(run->outputs[1], i, (int64_t)parts[i].count);
    }
    int64_t dims[MD_MAX_RANK + 1];
    for (int axis = 0; axis <= x->rank; axis++)
        dims[axis] = axis < x->rank ? x->dims[axis] : (int64_t)width;
    md_tensor *y;
    MD_TRY(md_run_create_output(run, 0, MD_STRING, x->rank + 1, dims, &y));
    for (size_t i = 0; i < x->count; i++)
        for (size_t j = 0; j < parts[i].count; j++)
            ((md_str *)y->data)[i * width + j] = parts[i].items[j];
    return MD_OK;
}

static md_status infer_normalizer(md_infer *infer) {
    MD_TRY(md_infer_expect_rank(infer, 0, 1, 2));
    const md_dim dims[] = {md_dim_of(1), md_dim_unknown()};
    int rank = md_infer_rank(infer, 0);
    if (rank == 2)
        MD_TRY(md_infer_expect_shape(infer, 0, 2, dims));
    return md_infer_set_shape(infer, 0, rank, rank == 2 ? dims : NULL);
}

static void free_locale(void *locale) {
    freelocale(locale);
}

/* Unicode's own mapping of single characters. Only Turkic languages have another. */
static md_status open_case_mapping(md_run *run, locale_t *out_locale) {
    md_str name = md_attr_string(md_view_attr(run->view, "locale"));
    if (md_str_starts_with(name, "tr") || md_str_starts_with(name, "az"))
        return md_error(MD_ERR_UNSUPPORTED, "it cannot change case for '%.*s'", MD_STR_ARG(name));
    *out_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!*out_locale)
        return md_error(MD_ERR_UNSUPPORTED, "this system lacks the locale C.UTF-8");
    return md_arena_defer(run->scratch, free_locale, *out_locale);
}

static md_status change_case(md_run *run, locale_t locale, bool to_upper, md_str *text) {
    char *changed;
    MD_NEED(changed = md_arena_array(run->scratch, text->size, 4));
    size_t size = 0;
    for (size_t at = 0, width; at < text->size; at += width) {
        uint32_t code_point;
        width = md_utf8_decode(md_str_slice(*text, at, text->size), &code_point);
        if (width == 0)
            return md_error(MD_ERR_INVALID, "a string is not UTF-8");
        size += md_utf8_encode((to_upper ? towupper_l : towlower_l)(code_point, locale),
                               changed + size);
    }
    *text = (md_str){changed, size};
    return MD_OK;
}

static md_status comparison_key(md_run *run, locale_t locale, md_str text, md_str *out_key) {
    *out_key = text;
    return md_run_int(run, "is_case_sensitive") ? MD_OK : change_case(run, locale, false, out_key);
}

static md_status run_normalizer(md_run *run) {
    const md_tensor *x = run->inputs[0];
    const md_attr *listed = md_view_attr(run->view, "stopwords");
    locale_t locale = (locale_t)0;
    MD_TRY(open_case_mapping(run, &locale));
    md_map stopwords = {0};
    md_str key;
    for (size_t i = 0; i < md_attr_count(listed, MD_ATTR_STRING); i++) {
        MD_TRY(comparison_key(run, locale, listed->strings[i], &key));
        MD_TRY(md_map_put(&stopwords, run->scratch, key, listed));
    }
    md_strs kept = {0};
    for (size_t i = 0; i < x->count; i++) {
        md_str word = ((const md_str *)x->data)[i];
        MD_TRY(comparison_key(run, locale, word, &key));
        if (md_map_get(&stopwords, key))
            continue;
        if (!md_run_attr_is(run, "case_change_action", "NONE"))
            MD_TRY(change_case(run, locale, md_run_attr_is(run, "case_change_action", "UPPER"),
                               &word));
        MD_PUSH(run->scratch, &kept, word);
    }
    /* With nothing left, the result is one empty string. */
    const int64_t dims[] = {1, kept.count ? (int64_t)kept.count : 1};
    md_tensor *y;
    MD_TRY(md_run_create_output(run, 0, MD_STRING, x->rank, dims + 2 - x->rank, &y));
    for (size_t i = 0; i < kept.count; i++)
        ((md_str *)y->data)[i] = kept.items[i];
    return MD_OK;
}

/* PCRE2 does not say what a search cost, so it is tried within a growing limit that is paid for. */
static md_status search(md_run *run, md_regex *regex, md_str text, bool *out_is_found) {
    for (uint32_t steps = 10;; steps *= 10) {
        MD_TRY(md_run_spend(run, (double)steps + (double)text.size));
        md_regex_limit_steps(regex, steps);
        md_status status = md_regex_search(regex, text, out_is_found);
        if (md_status_code(status) != MD_ERR_LIMIT || steps >= MD_REGEX_MOST_STEPS)
            return status;
        md_status_free(status);
    }
}

/* The standard names RE2. PCRE2 reads its patterns alike, once `$` is kept from matching before a
 * final newline. */
static md_status run_full_match(md_run *run) {
    md_regex *regex;
    md_status status = md_regex_compile_whole(
        run->scratch, md_attr_string(md_view_attr(run->view, "pattern")), &regex);
    if (md_status_code(status) == MD_ERR_USAGE) {
        /* The fault is the model's, and not the caller's. */
        md_status fault = md_error(MD_ERR_INVALID, "%s", md_status_message(status));
        md_status_free(status);
        return fault;
    }
    MD_TRY(status);
    for (size_t i = 0; i < run->inputs[0]->count; i++) {
        bool is_found;
        MD_TRY(search(run, regex, ((const md_str *)run->inputs[0]->data)[i], &is_found));
        md_tensor_set_int(run->outputs[0], i, is_found);
    }
    return MD_OK;
}

static md_status infer_image_decoder(md_infer *infer) {
    md_dim channels = md_dim_of(md_infer_attr_is(infer, "pixel_format", "Grayscale") ? 1 : 3);
    return md_infer_set_shape(infer, 0, 3,
                              (const md_dim[]){md_dim_unknown(), md_dim_unknown(), channels});
}

const md_op_code md_string_ops[] = {
    {"onnx.StringConcat", infer_concat, run_concat},
    {"onnx.StringSplit", infer_split, run_split},
    {"onnx.StringNormalizer", infer_normalizer, run_normalizer},
    {"onnx.RegexFullMatch", md_infer_same_shape, run_full_match},
    {"onnx.ImageDecoder", infer_image_decoder, NULL},
    {0},
};
