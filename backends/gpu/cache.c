/* An entry holds a checksum of the rest, the compiler's identity, the source, and the binary. The
 * source is compared in full, so two kernels whose hashes collide cannot be taken for each other.
 */
#include "backends/gpu/cache.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/output.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct entry {
    md_str path;
    md_str key; /* The identity and the source. */
} entry;

md_status md_gpu_find_cache(md_arena *arena, md_str *out_folder) {
    const char *chosen = getenv("MDCONVERT_KERNEL_CACHE");
    const char *caches = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    *out_folder = (md_str){0};
    if (chosen)
        return md_str_copy(arena, md_str_of(chosen), out_folder);
    if (caches && caches[0] == '/')
        return md_str_format(arena, out_folder, "%s/mdconvert/kernels", caches);
    if (home && home[0] == '/')
        return md_str_format(arena, out_folder, "%s/.cache/mdconvert/kernels", home);
    return MD_OK;
}

static md_status name_entry(const md_gpu *gpu, md_arena *scratch, md_str source, const char *name,
                            entry *out_entry) {
    MD_TRY(md_str_join(scratch, gpu->identity, "\n", source, &out_entry->key));
    return md_str_format(scratch, &out_entry->path, "%s/%s-%016" PRIx64 ".kernel",
                         gpu->cache_folder.data, name, md_hash(out_entry->key));
}

static md_status load_entry(const md_gpu *gpu, md_arena *scratch, const entry *entry,
                            const char *name, void **out_function) {
    md_str bytes, binary;
    uint64_t checksum = 0;
    MD_TRY(md_file_map(scratch, entry->path.data, &bytes));
    md_str rest = md_str_slice(bytes, sizeof checksum, bytes.size);
    if (rest.size > 0)
        memcpy(&checksum, bytes.data, sizeof checksum);
    if (rest.size <= entry->key.size || checksum != md_hash(rest) ||
        !md_str_equal(md_str_slice(rest, 0, entry->key.size), entry->key))
        return md_error(MD_ERR_INVALID, "'%s' is damaged", entry->path.data);
    /* The copy is aligned, as an ELF image must be. */
    binary = md_str_slice(rest, entry->key.size, rest.size);
    MD_NEED(binary.data = md_arena_copy(scratch, binary.data, binary.size, 1));
    MD_TRY_IN(gpu->driver->load(gpu->state, binary, name, out_function), "loading '%s'",
              entry->path.data);
    return MD_OK;
}

static md_status save_entry(const md_gpu *gpu, md_arena *scratch, const entry *entry,
                            md_str binary) {
    md_str rest;
    md_output *output;
    MD_TRY(md_str_join(scratch, entry->key, "", binary, &rest));
    uint64_t checksum = md_hash(rest);
    MD_TRY(md_folder_make(gpu->cache_folder.data));
    MD_TRY(md_output_create(scratch, entry->path.data, &output));
    md_output_write(output, (md_str){(const char *)&checksum, sizeof checksum});
    md_output_write(output, rest);
    return md_output_commit(output);
}

static md_status load_or_compile(md_gpu *gpu, md_arena *scratch, md_str source, const char *name,
                                 void **out_function) {
    entry entry = {0};
    if (gpu->cache_folder.size > 0)
        MD_TRY(name_entry(gpu, scratch, source, name, &entry));
    if (entry.path.size > 0 && md_file_kind_of(entry.path.data) != MD_FILE_ABSENT) {
        md_status status = load_entry(gpu, scratch, &entry, name, out_function);
        if (!status)
            return MD_OK;
        MD_TRY(md_device_carry_on(gpu->device, status, "the kernel is compiled again"));
    }
    md_str binary;
    MD_TRY_IN(gpu->driver->compile(gpu->state, scratch, source, &binary),
              "compiling the kernel '%s'", name);
    MD_TRY_IN(gpu->driver->load(gpu->state, binary, name, out_function), "loading the kernel '%s'",
              name);
    md_status status = entry.path.size > 0 ? save_entry(gpu, scratch, &entry, binary) : MD_OK;
    if (status)
        gpu->cache_folder = (md_str){0};
    return md_device_carry_on(gpu->device, status, "compiled kernels are not kept");
}

md_status md_gpu_function(md_gpu *gpu, md_str source, const char *name, void **out_function) {
    if ((*out_function = md_map_get(&gpu->functions, source)))
        return MD_OK;
    md_arena *arena = gpu->device->arena;
    md_arena scratch;
    md_arena_init(&scratch, arena->allocator);
    md_status status = load_or_compile(gpu, &scratch, source, name, out_function);
    md_arena_deinit(&scratch);
    MD_TRY(status);
    MD_TRY(md_str_copy(arena, source, &source));
    return md_map_put(&gpu->functions, arena, source, *out_function);
}
