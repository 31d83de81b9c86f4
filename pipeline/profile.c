#include "pipeline/profile.h"

#include "base/output.h"
#include "formats/json.h"
#include "formats/json_write.h"

#include <stdlib.h>

md_str md_event_name(const md_event *event) {
    return event->node ? event->node->id : event->value ? event->value->name : MD_STR("");
}

static md_status find_entry(md_arena *arena, md_profile *profile, const md_event *event,
                            md_profile_entry **out_entry) {
    const void *parts[] = {event->node, event->value, event->kernel, event->device};
    md_str key = {(const char *)parts, sizeof parts};
    *out_entry = md_map_get(&profile->entries_by_key, key);
    if (*out_entry)
        return MD_OK;
    MD_NEW(arena, *out_entry, 1);
    (*out_entry)->event = *event;
    MD_PUSH(arena, &profile->entries, *out_entry);
    MD_TRY(md_str_copy(arena, key, &key));
    return md_map_put(&profile->entries_by_key, arena, key, *out_entry);
}

md_status md_profile_add_run(md_arena *arena, md_profile *profile, const md_events *events) {
    for (size_t i = 0; i < events->count; i++) {
        const md_event *event = &events->items[i];
        md_profile_entry *entry;
        MD_TRY(find_entry(arena, profile, event, &entry));
        entry->seconds += event->device->is_simulator ? 0 : event->seconds;
        entry->launch_count++;
    }
    profile->run_count++;
    return MD_OK;
}

static int compare_slowest_first(const void *first, const void *second) {
    const md_profile_entry *a = *(md_profile_entry *const *)first;
    const md_profile_entry *b = *(md_profile_entry *const *)second;
    if (a->seconds != b->seconds)
        return a->seconds > b->seconds ? -1 : 1;
    return a->event.start_seconds < b->event.start_seconds ? -1 : 1;
}

void md_profile_finish(md_profile *profile) {
    for (size_t i = 0; i < profile->entries.count; i++) {
        md_profile_entry *entry = profile->entries.items[i];
        entry->seconds /= (double)profile->run_count;
        entry->launch_count /= profile->run_count;
        profile->seconds += entry->seconds;
        profile->launch_count += entry->launch_count;
    }
    if (profile->entries.count)
        qsort(profile->entries.items, profile->entries.count, sizeof *profile->entries.items,
              compare_slowest_first);
}

static md_status append_event(const md_allocator *allocator, json_t *list, const md_event *event,
                              double start_seconds) {
    double seconds = event->device->is_simulator ? 0 : event->seconds;
    json_t *details =
        json_pack("{so so}", "kernel", md_json_string(allocator, md_str_of(event->kernel)), "op",
                  md_json_string(allocator, event->node ? event->node->op : MD_STR("")));
    return md_json_append(list, json_pack("{so ss sf sf so si so}", "name",
                                          md_json_string(allocator, md_event_name(event)), "ph",
                                          "X", "ts", start_seconds * 1e6, "dur", seconds * 1e6,
                                          "pid", md_json_string(allocator, event->device->name),
                                          "tid", event->stream, "args", details));
}

md_status md_trace_write(md_arena *scratch, const md_events *events, const char *path) {
    json_t *root;
    MD_TRY(md_json_keep(scratch, json_pack("{s[] ss}", "traceEvents", "displayTimeUnit", "ms"),
                        &root));
    double skipped_seconds = events->count ? events->items[0].start_seconds : 0;
    for (size_t i = 0; i < events->count; i++) {
        const md_event *event = &events->items[i];
        MD_TRY(append_event(scratch->allocator, json_object_get(root, "traceEvents"), event,
                            event->start_seconds - skipped_seconds));
        skipped_seconds += event->device->is_simulator ? event->seconds : 0;
    }
    md_str text;
    MD_TRY(md_json_print(scratch, root, JSON_COMPACT | JSON_REAL_PRECISION(12), &text));
    return md_output_save(scratch->allocator, path, text);
}
