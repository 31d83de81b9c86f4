#include "importers/caffe/fields.h"

#include "base/map.h"
#include "formats/caffe/caffe.pb-c.h"

static md_status add_fields(md_arena *arena, const md_caffe_fields *fields, int depth,
                            md_attrs *attrs);

/* The schema's numbers are float, int32, uint32 and bool, which all take four bytes. */
static md_status add_numbers(md_arena *arena, const ProtobufCFieldDescriptor *field,
                             const void *items, size_t count, md_attrs *attrs) {
    md_attr_kind kind = field->type == PROTOBUF_C_TYPE_FLOAT ? MD_ATTR_FLOAT : MD_ATTR_INT;
    md_attr *attr;
    MD_TRY(md_attrs_add(arena, attrs, md_str_of(field->name), kind,
                        field->label == PROTOBUF_C_LABEL_REPEATED, count, &attr));
    for (size_t i = 0; i < count; i++) {
        if (kind == MD_ATTR_FLOAT)
            attr->floats[i] = ((const float *)items)[i];
        else if (field->type == PROTOBUF_C_TYPE_UINT32)
            attr->ints[i] = ((const uint32_t *)items)[i];
        else
            attr->ints[i] = ((const int32_t *)items)[i];
    }
    return MD_OK;
}

static md_status add_message(md_arena *arena, const char *name, const ProtobufCMessage *message,
                             md_attrs *attrs, md_caffe_fields *unknown) {
    if (message->descriptor != &md__caffe__shape__descriptor)
        return md_caffe_add_known(arena, message, attrs, unknown);
    const Md__Caffe__Shape *shape = (const Md__Caffe__Shape *)message;
    return md_attrs_add_ints(arena, attrs, name, shape->dim, shape->n_dim);
}

static md_status add_field(md_arena *arena, const ProtobufCMessage *message,
                           const ProtobufCFieldDescriptor *field, md_attrs *attrs,
                           md_caffe_fields *unknown) {
    const void *member = (const char *)message + field->offset;
    const void *quantifier = (const char *)message + field->quantifier_offset;
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        size_t count = *(const size_t *)quantifier;
        if (count == 0 || field->type == PROTOBUF_C_TYPE_MESSAGE)
            return MD_OK;
        return add_numbers(arena, field, *(const void *const *)member, count, attrs);
    }
    if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
        const ProtobufCMessage *child = *(const ProtobufCMessage *const *)member;
        return child ? add_message(arena, field->name, child, attrs, unknown) : MD_OK;
    }
    if (!*(const protobuf_c_boolean *)quantifier && !field->default_value)
        return MD_OK;
    if (field->type != PROTOBUF_C_TYPE_ENUM)
        return add_numbers(arena, field, member, 1, attrs);
    const ProtobufCEnumValue *choice =
        protobuf_c_enum_descriptor_get_value(field->descriptor, *(const int *)member);
    if (!choice)
        return md_error(MD_ERR_INVALID, "'%s' cannot be %d", field->name, *(const int *)member);
    return md_attrs_add_string(arena, attrs, field->name, md_str_of(choice->name));
}

md_status md_caffe_add_known(md_arena *arena, const ProtobufCMessage *message, md_attrs *attrs,
                             md_caffe_fields *unknown) {
    for (size_t i = 0; i < message->descriptor->n_fields; i++)
        MD_TRY(add_field(arena, message, &message->descriptor->fields[i], attrs, unknown));
    for (size_t i = 0; i < message->n_unknown_fields; i++)
        MD_PUSH(arena, unknown, md_prototext_unknown(message, i));
    return MD_OK;
}

static md_status choose_kind(const md_caffe_fields *group, md_attr_kind *out_kind) {
    bool is_message = group->items[0]->kind == MD_PROTOTEXT_MESSAGE;
    bool are_ints = true, are_floats = true;
    for (size_t i = 0; i < group->count; i++) {
        const md_prototext *field = group->items[i];
        if ((field->kind == MD_PROTOTEXT_MESSAGE) != is_message)
            return md_error(MD_ERR_INVALID, "line %u: '%.*s' is both a message and a value",
                            field->line, MD_STR_ARG(field->name));
        int64_t integer;
        float real;
        are_ints = are_ints && md_prototext_to_int(field, &integer);
        are_floats = are_floats && md_prototext_to_float(field, &real);
    }
    if (is_message)
        *out_kind = MD_ATTR_RECORD;
    else
        *out_kind = are_ints ? MD_ATTR_INT : are_floats ? MD_ATTR_FLOAT : MD_ATTR_STRING;
    return MD_OK;
}

static md_status fill_record(md_arena *arena, const md_prototext *message, int depth,
                             md_attrs *record) {
    /* Leave room for the levels that hold the record in a metadef file. */
    if (depth >= MD_MAX_NESTING / 4)
        return md_error(MD_ERR_LIMIT, "line %u: messages are nested too deeply", message->line);
    md_caffe_fields fields = {0};
    for (const md_prototext *field = message->fields; field; field = field->next)
        MD_PUSH(arena, &fields, field);
    return add_fields(arena, &fields, depth + 1, record);
}

static md_status add_group(md_arena *arena, const md_caffe_fields *group, int depth,
                           md_attrs *attrs) {
    md_attr_kind kind = MD_ATTR_STRING;
    md_attr *attr;
    MD_TRY(choose_kind(group, &kind));
    MD_TRY(md_attrs_add(arena, attrs, group->items[0]->name, kind, group->count > 1, group->count,
                        &attr));
    for (size_t i = 0; i < group->count; i++) {
        if (kind == MD_ATTR_RECORD)
            MD_TRY(fill_record(arena, group->items[i], depth, &attr->records[i]));
        else if (kind == MD_ATTR_INT)
            (void)md_prototext_to_int(group->items[i], &attr->ints[i]);
        else if (kind == MD_ATTR_FLOAT)
            (void)md_prototext_to_float(group->items[i], &attr->floats[i]);
        else
            attr->strings[i] = group->items[i]->text;
    }
    return MD_OK;
}

static md_status add_fields(md_arena *arena, const md_caffe_fields *fields, int depth,
                            md_attrs *attrs) {
    md_map by_name = {0};
    md_caffe_fields *groups;
    size_t group_count = 0;
    MD_NEW(arena, groups, fields->count);
    for (size_t i = 0; i < fields->count; i++) {
        md_caffe_fields *group = md_map_get(&by_name, fields->items[i]->name);
        if (!group) {
            group = &groups[group_count++];
            MD_TRY(md_map_put(&by_name, arena, fields->items[i]->name, group));
        }
        MD_PUSH(arena, group, fields->items[i]);
    }
    for (size_t i = 0; i < group_count; i++)
        MD_TRY(add_group(arena, &groups[i], depth, attrs));
    return MD_OK;
}

md_status md_caffe_add_unknown(md_arena *arena, const md_caffe_fields *fields, md_attrs *attrs) {
    return add_fields(arena, fields, 0, attrs);
}
