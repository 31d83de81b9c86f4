/* Writes YAML that reads the same in YAML 1.1 and 1.2, several times faster than libyaml does.
 * In a map, each value follows a key. A failure is remembered until md_yaml_writer_finish. */
#ifndef MD_FORMATS_YAML_WRITER_H
#define MD_FORMATS_YAML_WRITER_H

#include "base/text.h"
#include "base/yaml.h"

/* All that lies within a collection in flow style is in flow style. */
typedef enum md_yaml_style { MD_YAML_BLOCK, MD_YAML_FLOW } md_yaml_style;

typedef struct md_yaml_level {
    bool is_map, is_flow;
    size_t count;
} md_yaml_level;

/* Start with {.text = text}. */
typedef struct md_yaml_writer {
    md_text *text;
    size_t depth;
    bool is_too_deep;
    md_yaml_level levels[MD_YAML_DEEPEST];
} md_yaml_writer;

void md_yaml_begin_map(md_yaml_writer *writer, md_yaml_style style);
void md_yaml_begin_list(md_yaml_writer *writer, md_yaml_style style);
void md_yaml_end(md_yaml_writer *writer);

void md_yaml_put_key(md_yaml_writer *writer, const char *word); /* One that needs no quotes. */
void md_yaml_put_key_str(md_yaml_writer *writer, md_str key);

/* Any bytes: plain where that is safe, else quoted, and as !!binary if they are not UTF-8. */
void md_yaml_put_str(md_yaml_writer *writer, md_str text);
void md_yaml_put_plain(md_yaml_writer *writer, const char *text); /* As it is: "null", "true". */
void md_yaml_put_int(md_yaml_writer *writer, int64_t value);
/* In the fewest digits that read back exactly, and never in the form of an integer. */
void md_yaml_put_double(md_yaml_writer *writer, double value);
void md_yaml_put_float(md_yaml_writer *writer, float value);

/* A key and its value. */
void md_yaml_put_str_at(md_yaml_writer *writer, const char *key, md_str text);
void md_yaml_put_int_at(md_yaml_writer *writer, const char *key, int64_t value);
void md_yaml_put_strs_at(md_yaml_writer *writer, const char *key, const md_strs *texts);

/* Between two entries of a collection in block style. */
void md_yaml_put_blank_line(md_yaml_writer *writer);

/* Ends the last line. */
MD_MUST_USE md_status md_yaml_writer_finish(md_yaml_writer *writer);

#endif
