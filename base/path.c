#include "base/path.h"

#include <strings.h>

static md_str without_trailing_slashes(md_str path) {
    while (path.size > 1 && path.data[path.size - 1] == '/')
        path.size--;
    return path;
}

md_str md_path_folder(md_str path) {
    path = without_trailing_slashes(path);
    size_t slash = md_str_find_last(path, '/');
    return slash == MD_STR_NOT_FOUND ? MD_STR(".") : md_str_slice(path, 0, slash ? slash : 1);
}

md_str md_path_name(md_str path) {
    path = without_trailing_slashes(path);
    size_t slash = md_str_find_last(path, '/');
    return slash == MD_STR_NOT_FOUND ? path : md_str_slice(path, slash + 1, path.size);
}

md_str md_path_extension(md_str path) {
    md_str name = md_path_name(path);
    size_t dot = md_str_find_last(name, '.');
    return dot == 0 ? MD_STR("") : md_str_slice(name, dot, name.size);
}

md_str md_path_without_extension(md_str path) {
    path = without_trailing_slashes(path);
    return md_str_slice(path, 0, path.size - md_path_extension(path).size);
}

bool md_path_has_extension(md_str path, const char *extensions) {
    md_str extension = md_path_extension(path);
    for (md_str rest = md_str_of(extensions); rest.size;) {
        md_str each = md_str_cut(&rest, ' ');
        if (each.size == extension.size && !strncasecmp(each.data, extension.data, each.size))
            return true;
    }
    return false;
}

md_status md_path_join(md_arena *arena, md_str folder, md_str name, md_str *out_path) {
    if (folder.size == 0 || md_str_is(folder, "."))
        return md_str_copy(arena, name, out_path);
    return md_str_join(arena, folder, md_str_ends_with(folder, "/") ? "" : "/", name, out_path);
}

bool md_path_stays_inside(md_str path) {
    if (path.size == 0 || path.data[0] == '/' || memchr(path.data, '\0', path.size))
        return false;
    ptrdiff_t depth = 0;
    while (path.size && depth >= 0) {
        md_str part = md_str_cut(&path, '/');
        if (md_str_is(part, ".."))
            depth--;
        else if (part.size && !md_str_is(part, "."))
            depth++;
    }
    return depth >= 0;
}
