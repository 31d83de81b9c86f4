#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

md_status md_library_open(const char *path, void **out_library) {
    *out_library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    return *out_library ? MD_OK : md_error(MD_ERR_NOT_FOUND, "%s", dlerror());
}

const char *md_library_bind(void *library, const md_symbol *symbols, void *out_functions) {
    for (const md_symbol *symbol = symbols; symbol->name; symbol++) {
        void *function = dlsym(library, symbol->name);
        if (!function)
            return symbol->name;
        memcpy((char *)out_functions + symbol->offset, &function, sizeof function);
    }
    return NULL;
}

md_status md_library_load(const char *path, const md_symbol *symbols, void *out_functions) {
    void *library;
    MD_TRY(md_library_open(path, &library));
    const char *missing = md_library_bind(library, symbols, out_functions);
    if (missing)
        return md_error(MD_ERR_NOT_FOUND, "%s lacks %s, and may be too old", path, missing);
    return MD_OK;
}

md_status md_library_load_carried(const char *name, const md_symbol *symbols, void *out_functions) {
    md_status absent = md_library_load("$ORIGIN/libmetadef_links.so", symbols, out_functions);
    if (!absent)
        return MD_OK;
    MD_TRY(md_status_forgive(absent));
    return md_library_load(name, symbols, out_functions);
}
