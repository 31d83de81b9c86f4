#include "backends/gpu/call.h"

#include "backends/gpu/cache.h"
#include "base/number.h"

#include <assert.h>
#include <inttypes.h>

extern const char md_gpu_common_source[], md_gpu_index_source[];

/* What stays of a call. A step's `state` is the first of its own. */
typedef struct launch {
    const char *name;
    void *function; /* NULL for a product. */
    size_t group_count;
    md_gpu_arguments arguments;
    md_gpu_product product;
    bool checks_indices;
    struct launch *next;
} launch;

/* The generated source, in its order. */
enum { DEFINITIONS, MEMBERS, INITIALISERS, ACCESSORS, SOURCE, PART_COUNT };

struct md_gpu_call {
    md_step *step;
    const char *name;
    md_status status;
    bool checks_indices;
    md_text *parts[PART_COUNT];
    size_t buffer_count, number_count;
    md_gpu_place buffers[MD_GPU_MOST_BUFFERS];
    uint32_t numbers[MD_GPU_MOST_NUMBERS];
};

typedef struct element_type {
    const char *stored, *value;
    const char *decode, *encode; /* The functions between the two, if they differ. */
} element_type;

static const element_type element_types[MD_DTYPE_COUNT] = {
    [MD_FLOAT32] = {"float", "float", "", ""},
    [MD_FLOAT16] = {"u16", "float", "from_float16", "to_float16"},
    [MD_BFLOAT16] = {"u16", "float", "from_bfloat16", "to_bfloat16"},
    [MD_BOOL] = {"u8", "int", "!!", "(u8)"},
    [MD_INT8] = {"i8", "i8", "", ""},
    [MD_UINT8] = {"u8", "u8", "", ""},
    [MD_INT16] = {"i16", "i16", "", ""},
    [MD_UINT16] = {"u16", "u16", "", ""},
    [MD_INT32] = {"int", "int", "", ""},
    [MD_UINT32] = {"u32", "u32", "", ""},
    [MD_INT64] = {"i64", "i64", "", ""},
    [MD_UINT64] = {"u64", "u64", "", ""},
};

const char *md_gpu_value_type(md_dtype dtype) {
    return element_types[dtype].value;
}

static void release_status(void *resource) {
    md_status_free(((md_gpu_call *)resource)->status);
}

md_status md_gpu_call_create(md_step *step, const char *name, md_gpu_call **out_call) {
    md_gpu_call *call;
    MD_NEW(step->arena, call, 1);
    call->step = step;
    call->name = name;
    for (int part = 0; part < PART_COUNT; part++)
        MD_TRY(md_text_create(step->arena, &call->parts[part]));
    *out_call = call;
    return md_arena_defer(step->arena, release_status, call);
}

static void remember(md_gpu_call *call, md_status status) {
    if (call->status)
        md_status_free(status);
    else
        call->status = status;
}

void md_gpu_define(md_gpu_call *call, const char *name, int value) {
    md_text_format(call->parts[DEFINITIONS], "#define %s %d\n", name, value);
}

md_text *md_gpu_source(md_gpu_call *call) {
    return call->parts[SOURCE];
}

static void add_buffer(md_gpu_call *call, const char *name, md_gpu_place place,
                       const char *qualifier, const char *type) {
    assert(call->buffer_count < MD_GPU_MOST_BUFFERS && type);
    size_t slot = call->buffer_count++;
    call->buffers[slot] = place;
    md_text_format(call->parts[MEMBERS], "    GLOBAL %s%s *%s;\n", qualifier, type, name);
    md_text_format(call->parts[INITIALISERS], "(GLOBAL %s%s *)(buffer%zu + given.offsets[%zu]), ",
                   qualifier, type, slot, slot);
}

void md_gpu_add_input(md_gpu_call *call, const char *name, md_gpu_place place, md_dtype dtype) {
    const element_type *type = &element_types[dtype];
    add_buffer(call, name, place, "const ", type->stored);
    md_text_format(call->parts[ACCESSORS],
                   "DEVICE %s read_%s(const arguments *p, int index) {\n"
                   "    return %s(p->%s[index]);\n}\n",
                   type->value, name, type->decode, name);
}

void md_gpu_add_output(md_gpu_call *call, const char *name, md_gpu_place place, md_dtype dtype) {
    const element_type *type = &element_types[dtype];
    add_buffer(call, name, place, "", type->stored);
    md_text_format(call->parts[ACCESSORS],
                   "typedef %s %s_value;\n"
                   "DEVICE void write_%s(const arguments *p, int index, %s value) {\n"
                   "    p->%s[index] = %s(value);\n}\n",
                   type->value, name, name, type->value, name, type->encode);
}

void md_gpu_read(md_gpu_call *call, const char *name, const md_access *input) {
    md_gpu_add_input(call, name, md_gpu_place_of(input), input->array->tensor.dtype);
}

void md_gpu_write(md_gpu_call *call, const char *name, const md_access *output) {
    md_gpu_add_output(call, name, md_gpu_place_of(output), output->array->tensor.dtype);
}

void md_gpu_read_optional(md_gpu_call *call, const char *name, const md_access *input,
                          md_dtype dtype) {
    char flag[32];
    bool is_given = input && input->array;
    if (is_given)
        md_gpu_read(call, name, input);
    else /* Any buffer serves, since it is never read. */
        md_gpu_add_input(call, name, (md_gpu_place){md_step_gpu(call->step)->fault}, dtype);
    md_format(flag, sizeof flag, "has_%s", name);
    md_gpu_add_int(call, flag, is_given);
}

void md_gpu_add_table(md_gpu_call *call, const char *name, md_dtype dtype, const void *items,
                      size_t count) {
    md_gpu_place place = {0};
    md_str bytes = {items, count * md_dtype_bits(dtype) / 8};
    remember(call, md_gpu_upload(md_step_gpu(call->step), call->step->arena, bytes, &place.block));
    md_gpu_add_input(call, name, place, dtype);
}

void md_gpu_add_fault(md_gpu_call *call) {
    md_gpu *gpu = md_step_gpu(call->step);
    int indexer = 0;
    remember(call, md_gpu_add_indexer(gpu, call->step->root->origin, &indexer));
    add_buffer(call, "fault", (md_gpu_place){gpu->fault}, "", "int");
    md_gpu_add_int(call, "indexer", indexer);
    md_text_add(call->parts[SOURCE], md_gpu_index_source);
    call->checks_indices = true;
}

static void add_number(md_gpu_call *call, const char *conversion, uint32_t bits) {
    assert(call->number_count < MD_GPU_MOST_NUMBERS);
    md_text_format(call->parts[INITIALISERS], "%s(given.numbers[%zu]), ", conversion,
                   call->number_count);
    call->numbers[call->number_count++] = bits;
}

static void add_checked_int(md_gpu_call *call, const char *name, int64_t value) {
    if (value < INT32_MIN || value > INT32_MAX)
        remember(call, md_error(MD_ERR_LIMIT, "%s is %" PRId64 ", which needs more than 32 bits",
                                name, value));
    add_number(call, "(int)", (uint32_t)value);
}

/* Granlund and Montgomery's method, in the form that holds for dividends below 2^31. */
static void add_checked_divisor(md_gpu_call *call, const char *name, int64_t value) {
    assert(value > 0);
    uint32_t shift = 0;
    while (shift < 31 && (INT64_C(1) << shift) < value)
        shift++;
    uint64_t excess = (UINT64_C(1) << shift) - (uint64_t)value;
    md_text_add(call->parts[INITIALISERS], "{");
    add_checked_int(call, name, value);
    add_number(call, "", (uint32_t)((excess << 32) / (uint64_t)value + 1));
    add_number(call, "", shift);
    md_text_add(call->parts[INITIALISERS], "}, ");
}

void md_gpu_add_int(md_gpu_call *call, const char *name, int64_t value) {
    md_text_format(call->parts[MEMBERS], "    int %s;\n", name);
    add_checked_int(call, name, value);
}

void md_gpu_add_ints(md_gpu_call *call, const char *name, const int64_t *values, int count) {
    md_text_format(call->parts[MEMBERS], "    int %s[%d];\n", name, count);
    md_text_add(call->parts[INITIALISERS], "{");
    for (int i = 0; i < count; i++)
        add_checked_int(call, name, values[i]);
    md_text_add(call->parts[INITIALISERS], "}, ");
}

void md_gpu_add_float(md_gpu_call *call, const char *name, double value) {
    float single = (float)value;
    uint32_t bits;
    memcpy(&bits, &single, sizeof bits);
    md_text_format(call->parts[MEMBERS], "    float %s;\n", name);
    add_number(call, "float_of_bits", bits);
}

void md_gpu_add_divisor(md_gpu_call *call, const char *name, int64_t value) {
    md_text_format(call->parts[MEMBERS], "    divisor %s;\n", name);
    add_checked_divisor(call, name, value);
}

void md_gpu_add_divisors(md_gpu_call *call, const char *name, const int64_t *values, int count) {
    md_text_format(call->parts[MEMBERS], "    divisor %s[%d];\n", name, count);
    md_text_add(call->parts[INITIALISERS], "{");
    for (int i = 0; i < count; i++)
        add_checked_divisor(call, name, values[i]);
    md_text_add(call->parts[INITIALISERS], "}, ");
}

static void write_source(const md_gpu_call *call, const char *kernel, md_text *text) {
    md_text_add(text, md_step_gpu(call->step)->driver->dialect);
    md_text_add(text, md_gpu_common_source);
    md_text_add_str(text, md_text_str(call->parts[DEFINITIONS]));
    md_text_format(text,
                   "typedef struct {\n    u64 offsets[%zu];\n    u32 numbers[%zu];\n} values;\n",
                   call->buffer_count, call->number_count);
    md_text_add(text, "#define PARAMETERS ");
    for (size_t i = 0; i < call->buffer_count; i++)
        md_text_format(text, "GLOBAL char *buffer%zu, ", i);
    md_text_format(text, "const values given\ntypedef struct {\n%.*s} arguments;\n",
                   MD_STR_ARG(md_text_str(call->parts[MEMBERS])));
    md_text_format(text, "#define ARGUMENTS {%.*s}\n",
                   MD_STR_ARG(md_text_str(call->parts[INITIALISERS])));
    md_text_add_str(text, md_text_str(call->parts[ACCESSORS]));
    md_text_add_str(text, md_text_str(call->parts[SOURCE]));
    md_text_add(text, kernel);
}

static md_status compile(md_gpu_call *call, const char *kernel, void **out_function) {
    md_text text;
    md_text_init(&text, call->step->arena->allocator);
    write_source(call, kernel, &text);
    remember(call, md_text_status(&text));
    for (int part = 0; part < PART_COUNT; part++) {
        remember(call, md_text_status(call->parts[part]));
        md_text_deinit(call->parts[part]);
    }
    md_status status = call->status;
    call->status = MD_OK;
    if (!status)
        status =
            md_gpu_function(md_step_gpu(call->step), md_text_str(&text), call->name, out_function);
    md_text_deinit(&text);
    return status;
}

/* The bytes of the kernel's `values`, which is padded to a multiple of eight. */
static md_status pack_values(const md_gpu_call *call, md_str *out_values) {
    uint64_t *words;
    size_t count = call->buffer_count + (call->number_count + 1) / 2;
    MD_NEW(call->step->arena, words, count);
    for (size_t i = 0; i < call->buffer_count; i++)
        words[i] = call->buffers[i].offset_bytes;
    memcpy(words + call->buffer_count, call->numbers, call->number_count * sizeof(uint32_t));
    *out_values = (md_str){(const char *)words, count * sizeof *words};
    return MD_OK;
}

static md_status append(md_step *step, launch added) {
    launch *copy = md_arena_copy(step->arena, &added, 1, sizeof added);
    MD_NEED(copy);
    launch *last = step->state;
    while (last && last->next)
        last = last->next;
    if (last)
        last->next = copy;
    else
        step->state = copy;
    return MD_OK;
}

md_status md_gpu_call_finish(md_gpu_call *call, const char *source, int64_t group_count) {
    assert(group_count > 0 && group_count <= INT32_MAX);
    launch made = {.name = call->name,
                   .group_count = (size_t)group_count,
                   .arguments = {call->buffer_count, call->buffers},
                   .checks_indices = call->checks_indices};
    MD_TRY(compile(call, source, &made.function));
    MD_TRY(pack_values(call, &made.arguments.values));
    return append(call->step, made);
}

md_status md_gpu_call_product(md_step *step, md_gpu_product product) {
    return append(step, (launch){.name = "library product", .product = product});
}

md_status md_gpu_queue(const md_step *step, int stream) {
    const md_gpu *gpu = md_step_gpu(step);
    for (const launch *next = step->state; next; next = next->next)
        MD_TRY_IN(next->function ? gpu->driver->launch(gpu->state, stream, next->function,
                                                       next->group_count, &next->arguments)
                                 : gpu->driver->multiply(gpu->state, stream, &next->product),
                  "launching '%s'", next->name);
    return MD_OK;
}

md_status md_gpu_launch(const md_step *step) {
    md_gpu *gpu = md_step_gpu(step);
    gpu->may_have_fault = gpu->may_have_fault || md_gpu_checks_indices(step);
    return md_gpu_queue(step, 0);
}

bool md_gpu_checks_indices(const md_step *step) {
    const launch *first = step->state;
    return first && first->checks_indices;
}
