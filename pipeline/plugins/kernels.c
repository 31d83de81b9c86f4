#include "pipeline/plugins/kernels.h"

#include "backends/plan/plan.h"

/* Above every built-in kernel: whoever installs a plugin wants it used. */
enum { PLUGIN_PRIORITY = 1000 };

typedef struct bound_call {
    md_plugin_call call;
    const md_task *task;
    const md_plugin_kernel *kernel;
    md_plugin_tensor *tensors; /* The inputs, and then the outputs. */
} bound_call;

const char *md_plugin_message_text(md_plugin_message *message) {
    message->text[sizeof message->text - 1] = '\0';
    return message->text[0] ? message->text : "the plugin gives no reason";
}

md_plugin_tensor md_plugin_tensor_of(const md_array *array) {
    const md_tensor *tensor = &array->tensor;
    return (md_plugin_tensor){(int32_t)tensor->dtype, tensor->rank, tensor->dims, tensor->count,
                              array->is_constant ? tensor->data : NULL};
}

static const md_attr *attr_of(const md_plugin_call *call, const char *name) {
    return md_view_attr(((const bound_call *)call)->task->view, name);
}

static size_t read_ints(const md_plugin_call *call, const char *name, const int64_t **out_values) {
    const md_attr *attr = attr_of(call, name);
    size_t count = md_attr_count(attr, MD_ATTR_INT);
    *out_values = count ? attr->ints : NULL;
    return count;
}

static size_t read_floats(const md_plugin_call *call, const char *name, const float **out_values) {
    const md_attr *attr = attr_of(call, name);
    size_t count = md_attr_count(attr, MD_ATTR_FLOAT);
    *out_values = count ? attr->floats : NULL;
    return count;
}

static const char *read_string(const md_plugin_call *call, const char *name, size_t *out_size) {
    md_str text = md_attr_string(attr_of(call, name));
    *out_size = text.size;
    return text.data;
}

static const md_access *access_at(const md_step *step, size_t index) {
    return index < step->input_count ? &step->inputs[index]
                                     : &step->outputs[index - step->input_count];
}

static md_status bind_call(md_step *step, bound_call **out_bound) {
    size_t count = step->input_count + step->output_count;
    bound_call *bound;
    const md_plugin_tensor **pointers;
    MD_NEW(step->arena, bound, 1);
    MD_NEW(step->arena, bound->tensors, count);
    MD_NEW(step->arena, pointers, count);
    for (size_t i = 0; i < count; i++) {
        if (!access_at(step, i)->array)
            continue;
        bound->tensors[i] = md_plugin_tensor_of(access_at(step, i)->array);
        pointers[i] = &bound->tensors[i];
    }
    bound->task = step->root;
    bound->kernel = step->kernel->detail;
    bound->call = (md_plugin_call){.struct_size = sizeof bound->call,
                                   .input_count = step->input_count,
                                   .output_count = step->output_count,
                                   .inputs = pointers,
                                   .outputs = pointers + step->input_count,
                                   .ints = read_ints,
                                   .floats = read_floats,
                                   .string = read_string};
    if (md_memory_of(step->device))
        bound->call.device = ((const md_plugged_device *)step->device->state)->handle;
    step->state = *out_bound = bound;
    return MD_OK;
}

static md_status accept(md_step *step) {
    bound_call *bound;
    MD_TRY(bind_call(step, &bound));
    if (bound->kernel->accept && !bound->kernel->accept(&bound->call))
        return md_decline("%s", md_plugin_message_text(&bound->call.message));
    step->error = bound->call.error;
    return MD_OK;
}

static md_status fail(bound_call *bound) {
    return md_error(MD_ERR_INVALID, "kernel '%s' failed: %s", bound->kernel->name,
                    md_plugin_message_text(&bound->call.message));
}

static void release(void *resource) {
    const bound_call *bound = resource;
    bound->kernel->release(bound->call.device, bound->call.state);
}

static md_status prepare(md_step *step) {
    bound_call *bound = step->state;
    if (bound->kernel->prepare && !bound->kernel->prepare(&bound->call))
        return fail(bound);
    return bound->kernel->release ? md_arena_defer(step->arena, release, bound) : MD_OK;
}

static md_status launch(const md_step *step) {
    bound_call *bound = step->state;
    bool is_on_host = !md_memory_of(step->device);
    for (size_t i = 0; i < step->input_count + step->output_count; i++) {
        const md_access *access = access_at(step, i);
        if (!access->array)
            continue;
        bound->tensors[i].memory = is_on_host ? md_access_data(access) : access->block->memory;
        bound->tensors[i].offset_bytes = is_on_host ? 0 : access->offset_bytes;
    }
    return bound->kernel->run(&bound->call) ? MD_OK : fail(bound);
}

md_status md_plugin_kernel_table(const md_plugin_listing *plugin, const char *device,
                                 const md_kernel **out_table) {
    md_kernel *row;
    MD_NEW(plugin->arena, row, plugin->kernels.count + 1);
    *out_table = row;
    for (size_t i = 0; i < plugin->kernels.count; i++) {
        const md_plugin_kernel *kernel = &plugin->kernels.items[i];
        if (strcmp(kernel->device, device) == 0)
            *row++ = (md_kernel){kernel->name,       kernel->op,       .accept = accept,
                                 .prepare = prepare, .launch = launch, .detail = kernel};
    }
    return MD_OK;
}

typedef struct lazy_table {
    md_kernel rows[2];
    md_plugin_listing *plugin;
    const md_kernel *loaded;
} lazy_table;

/* Takes `fault`. Loading the model may have reported it already. */
static md_status decline_broken(const md_step *step, md_status fault) {
    md_model *model = step->plan->graph->model;
    bool is_told = false;
    if (md_status_code(fault) == MD_ERR_MEMORY)
        return fault;
    for (size_t i = 0; i < model->warnings.count; i++)
        is_told = is_told || md_str_is(model->warnings.items[i], md_status_message(fault));
    md_status noted = is_told ? MD_OK : md_model_warn(model, "%s", md_status_message(fault));
    md_status_free(fault);
    return noted ? noted : md_decline("its plugin is broken");
}

/* The step goes on with whichever of the plugin's own kernels accepts it. */
static md_status accept_lazily(md_step *step) {
    lazy_table *table = (lazy_table *)step->kernel->detail;
    md_status refusal = md_plugin_load(table->plugin);
    if (refusal)
        return decline_broken(step, refusal);
    if (!table->loaded)
        MD_TRY(md_plugin_kernel_table(table->plugin, "cpu", &table->loaded));
    refusal = md_decline("it has no kernel for this operator");
    for (const md_kernel *kernel = table->loaded; kernel->name && refusal; kernel++) {
        if (!md_task_is(step->root, kernel->ops))
            continue;
        MD_TRY(md_status_forgive(refusal));
        step->kernel = kernel;
        refusal = accept(step);
    }
    return refusal;
}

md_status md_plugin_lazy_table(md_plugin_listing *plugin, const md_kernel **out_table) {
    lazy_table *table;
    md_str ops = MD_STR("");
    MD_NEW(plugin->arena, table, 1);
    for (size_t i = 0; i < plugin->operators.count; i++)
        MD_TRY(md_str_join(plugin->arena, ops, i ? " " : "", plugin->operators.items[i], &ops));
    table->plugin = plugin;
    table->rows[0] = (md_kernel){plugin->name.data, ops.data, .priority = PLUGIN_PRIORITY,
                                 .accept = accept_lazily, .detail = table};
    *out_table = table->rows;
    return MD_OK;
}
