#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

md_status md_library_load(const char *path, const md_symbol *symbols, void *out_functions) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!library)
        return md_error(MD_ERR_NOT_FOUND, "%s", dlerror());
    for (const md_symbol *symbol = symbols; symbol->name; symbol++) {
        void *function = dlsym(library, symbol->name);
        if (!function)
            return md_error(MD_ERR_NOT_FOUND, "%s lacks %s, and may be too old", path,
                            symbol->name);
        memcpy((char *)out_functions + symbol->offset, &function, sizeof function);
    }
    return MD_OK;
}
