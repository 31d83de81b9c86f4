/* Spells the parts of a command that can be pasted into a shell. */
#ifndef MD_PIPELINE_MIGRATE_COMMAND_H
#define MD_PIPELINE_MIGRATE_COMMAND_H

#include "base/text.h"
#include "pipeline/options.h"

/* Each adds a space first. The result is printable, whatever bytes go in. */
void md_command_add_path(md_text *command, md_str path);
/* A regular expression for this text, as far as it is valid UTF-8. */
void md_command_add_pattern(md_text *command, md_str text);
void md_command_add_options(md_text *command, const md_convert_options *options);

#endif
