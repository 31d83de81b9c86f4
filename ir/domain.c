#include "ir/domain.h"

static const char *const semantic[] = {"nn", "math", "filter", "color", NULL};
static const char *const imported[] = {"tflite", "tf",     "caffe",    "aten",
                                       "torch",  "python", "tensorrt", NULL};

static bool is_among(md_str domain, const char *const *names) {
    while (*names && !md_str_is(domain, *names))
        names++;
    return *names != NULL;
}

bool md_domain_is_semantic(md_str domain) {
    return is_among(domain, semantic);
}

bool md_domain_is_imported(md_str domain) {
    return is_among(domain, imported);
}
