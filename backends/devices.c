#include "backends/devices.h"

#include "backends/reference.h"
#include "base/map.h"
#include "base/reason.h"
#include "base/suggest.h"

typedef struct known_device {
    md_device device;
    md_str absence; /* Empty if it is open. */
    md_map kernels; /* By operator. */
} known_device;

typedef struct added_table {
    md_str device;
    const md_kernel *table;
} added_table;

struct md_devices {
    md_arena *arena;
    md_device_options options;
    MD_VEC(const md_backend *) backends;
    MD_VEC(added_table) tables;
    md_map known; /* By name. */
    md_strs notices;
};

static void close_devices(void *arena) {
    md_arena_deinit(arena);
}

/* A device may open after the session that uses it was made, and must still close after it. So
 * devices have an arena of their own, which takes its turn to end now. */
md_status md_devices_create(md_arena *parent, const md_device_options *options,
                            md_devices **out_devices) {
    md_arena *arena;
    md_devices *devices;
    MD_NEW(parent, arena, 1);
    md_arena_init(arena, parent->allocator);
    MD_TRY(md_arena_defer(parent, close_devices, arena));
    MD_NEW(arena, devices, 1);
    *devices = (md_devices){arena, options ? *options : (md_device_options){0}};
    for (size_t i = 0; md_builtin_backends[i]; i++)
        MD_PUSH(arena, &devices->backends, md_builtin_backends[i]);
    *out_devices = devices;
    return MD_OK;
}

md_arena *md_devices_arena(md_devices *devices) {
    return devices->arena;
}

static const md_backend *find_backend(const md_devices *devices, md_str name) {
    for (size_t i = 0; i < devices->backends.count; i++)
        if (md_str_is(name, devices->backends.items[i]->name))
            return devices->backends.items[i];
    return NULL;
}

static const char *const kinds[] = {"cpu", "gpu", "npu"};

static bool is_kind(md_str name) {
    for (size_t i = 0; i < MD_COUNT_OF(kinds); i++)
        if (md_str_is(name, kinds[i]))
            return true;
    return false;
}

md_status md_devices_add_backend(md_devices *devices, const md_backend *backend) {
    md_str name = md_str_of(backend->name);
    if (find_backend(devices, name) || is_kind(name))
        return md_error(MD_ERR_INVALID, "there is already a device '%s'", backend->name);
    MD_PUSH(devices->arena, &devices->backends, backend);
    return MD_OK;
}

md_status md_devices_add_kernels(md_devices *devices, md_str device, const md_kernel *table) {
    MD_PUSH(devices->arena, &devices->tables, (added_table){device, table});
    return MD_OK;
}

static void set_default_rates(md_device *device) {
    if (device->flops_per_second == 0)
        device->flops_per_second = 5e10;
    if (device->bytes_per_second == 0)
        device->bytes_per_second = 1.5e10;
    if (device->transfer_bytes_per_second == 0)
        device->transfer_bytes_per_second = 1e10;
}

/* A device that is absent is remembered too, since finding that out may be slow. */
static md_status try_open(md_devices *devices, const md_backend *backend, md_str name,
                          known_device **out_known) {
    known_device *known = *out_known = md_map_get(&devices->known, name);
    if (known)
        return MD_OK;
    MD_NEW(devices->arena, known, 1);
    MD_TRY(md_str_copy(devices->arena, name, &name));
    known->device = (md_device){backend, name, devices->arena, devices->options, &devices->notices};
    md_str variant = md_str_slice(name, strlen(backend->name) + 1, name.size);
    MD_TRY(md_status_keep_reason(backend->open(&known->device, variant), devices->arena,
                                 &known->absence));
    set_default_rates(&known->device);
    *out_known = known;
    return md_map_put(&devices->known, devices->arena, name, known);
}

static md_status open_kind(md_devices *devices, md_str kind, md_device **out_device) {
    md_text *reasons;
    MD_TRY(md_text_create(devices->arena, &reasons));
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < devices->backends.count; i++) {
            const md_backend *backend = devices->backends.items[i];
            known_device *known;
            if (!md_str_is(kind, backend->kind) || backend->is_last_resort != (round == 1))
                continue;
            MD_TRY(try_open(devices, backend, md_str_of(backend->name), &known));
            *out_device = &known->device;
            if (!known->absence.size)
                return MD_OK;
            md_text_format(reasons, "\n  %s: %s", backend->name, known->absence.data);
        }
    }
    MD_TRY(md_text_status(reasons));
    return md_error(MD_ERR_NOT_FOUND, "no %.*s is present%.*s", MD_STR_ARG(kind),
                    MD_STR_ARG(md_text_str(reasons)));
}

md_status md_devices_check_name(const md_devices *devices, md_str name) {
    md_str variant = name;
    md_str stem = md_str_cut(&variant, ':');
    const md_backend *backend = find_backend(devices, stem);
    if (is_kind(name) || (backend && (stem.size == name.size || backend->variants)))
        return MD_OK;
    md_suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < MD_COUNT_OF(kinds); i++)
        md_suggestion_offer(&suggestion, md_str_of(kinds[i]));
    for (size_t i = 0; i < devices->backends.count; i++)
        md_suggestion_offer(&suggestion, md_str_of(devices->backends.items[i]->name));
    if (suggestion.best.size)
        return md_suggestion_error(&suggestion, MD_ERR_INVALID, "device");
    return md_error(MD_ERR_NOT_FOUND,
                    "there is no device '%.*s', built in or from a plugin; `mdconvert devices` "
                    "lists them",
                    MD_STR_ARG(name));
}

md_status md_devices_open(md_devices *devices, md_str name, md_device **out_device) {
    MD_TRY(md_devices_check_name(devices, name));
    md_str variant = name;
    const md_backend *backend = find_backend(devices, md_str_cut(&variant, ':'));
    if (!backend)
        return open_kind(devices, name, out_device);
    known_device *known;
    MD_TRY(try_open(devices, backend, name, &known));
    if (known->absence.size)
        return md_error(MD_ERR_NOT_FOUND, "device '%.*s' is not present: %s", MD_STR_ARG(name),
                        known->absence.data);
    *out_device = &known->device;
    return MD_OK;
}

static md_status list_backend(md_devices *devices, const md_backend *backend,
                              md_device_entries *entries) {
    md_strs variants = {0};
    if (backend->variants)
        MD_TRY(md_status_forgive(backend->variants(devices->arena, &variants)));
    for (size_t i = 0; i < variants.count || i == 0; i++) {
        md_str name = md_str_of(backend->name);
        known_device *known;
        if (variants.count)
            MD_TRY(md_str_join(devices->arena, name, ":", variants.items[i], &name));
        MD_TRY(try_open(devices, backend, name, &known));
        const md_device *device = known->absence.size ? NULL : &known->device;
        MD_PUSH(devices->arena, entries,
                (md_device_entry){name, backend->kind, device, known->absence});
    }
    return MD_OK;
}

md_status md_devices_list(md_devices *devices, md_device_entries *out_entries) {
    *out_entries = (md_device_entries){0};
    for (size_t i = 0; i < devices->backends.count; i++)
        MD_TRY(list_backend(devices, devices->backends.items[i], out_entries));
    return MD_OK;
}

static bool serves(const md_kernel *kernel, md_str op) {
    if (!kernel->ops || !op.size)
        return !kernel->ops && !op.size;
    for (md_str rest = md_str_of(kernel->ops); rest.size;) {
        md_str listed = md_str_cut(&rest, ' ');
        if (md_str_equal(listed, op) || md_str_is(listed, "*"))
            return true;
    }
    return false;
}

static md_status collect(md_arena *arena, const md_kernel *table, md_str op, md_kernels *kernels) {
    for (const md_kernel *kernel = table; kernel->name; kernel++) {
        if (!serves(kernel, op))
            continue;
        MD_PUSH(arena, kernels, kernel);
        size_t place = kernels->count - 1;
        for (; place > 0 && kernels->items[place - 1]->priority < kernel->priority; place--)
            kernels->items[place] = kernels->items[place - 1];
        kernels->items[place] = kernel;
    }
    return MD_OK;
}

md_status md_devices_kernels(md_devices *devices, const md_device *device, md_str op,
                             const md_kernels **out_kernels) {
    known_device *known = (known_device *)device;
    md_str key = op.size ? op : MD_STR("*");
    *out_kernels = md_map_get(&known->kernels, key);
    if (*out_kernels)
        return MD_OK;
    md_kernels *kernels;
    MD_NEW(devices->arena, kernels, 1);
    for (size_t i = 0; i < devices->tables.count; i++)
        if (md_str_is(devices->tables.items[i].device, device->backend->name))
            MD_TRY(collect(devices->arena, devices->tables.items[i].table, op, kernels));
    for (size_t i = 0; device->kernel_tables && device->kernel_tables[i]; i++)
        MD_TRY(collect(devices->arena, device->kernel_tables[i], op, kernels));
    *out_kernels = kernels;
    MD_TRY(md_str_copy(devices->arena, key, &key));
    return md_map_put(&known->kernels, devices->arena, key, kernels);
}

static bool has_kernel(const md_kernel *table, md_suggestion *suggestion) {
    for (const md_kernel *kernel = table; kernel->name; kernel++) {
        if (md_str_is(suggestion->typed, kernel->name))
            return true;
        md_suggestion_offer(suggestion, md_str_of(kernel->name));
    }
    return false;
}

md_status md_devices_check_kernel(const md_devices *devices, const md_device *device, md_str name) {
    md_suggestion suggestion = {.typed = name};
    bool is_known = md_str_is(name, md_reference_kernel.name);
    for (size_t i = 0; !is_known && i < devices->tables.count; i++)
        is_known = md_str_is(devices->tables.items[i].device, device->backend->name) &&
                   has_kernel(devices->tables.items[i].table, &suggestion);
    for (size_t i = 0; !is_known && device->kernel_tables && device->kernel_tables[i]; i++)
        is_known = has_kernel(device->kernel_tables[i], &suggestion);
    return is_known ? MD_OK : md_suggestion_error(&suggestion, MD_ERR_INVALID, "kernel");
}

md_status md_device_carry_on(md_device *device, md_status trouble, const char *consequence) {
    if (!trouble || md_status_code(trouble) == MD_ERR_MEMORY)
        return trouble;
    md_str notice;
    md_status status =
        md_str_format(device->arena, &notice, "%s, so %s", md_status_message(trouble), consequence);
    md_status_free(trouble);
    MD_TRY(status);
    MD_PUSH(device->arena, device->notices, notice);
    return MD_OK;
}

size_t md_device_size_of(const md_device *device, const md_array *array, md_memory_layout layout) {
    const md_tensor *tensor = &array->tensor;
    md_dtype dtype = device->stored_as ? device->stored_as(device, tensor->dtype) : tensor->dtype;
    size_t count = tensor->count;
    if (layout == MD_NC1HWC0) {
        int64_t strides[MD_MAX_RANK];
        count = md_memory_strides(tensor, layout, device->channel_block(device, tensor->dtype),
                                  strides);
    }
    return (count * md_dtype_bits(dtype) + 7) / 8;
}
