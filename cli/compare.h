/* The two forms of what `mdconvert compare` found. */
#ifndef MD_CLI_COMPARE_H
#define MD_CLI_COMPARE_H

#include "cli/print.h"
#include "pipeline/compare/compare.h"

typedef struct cli_comparison {
    md_triage triage;
    md_str sources[MD_SIDE_COUNT]; /* Each side's model or folder. */
    bool has_one_model;
} cli_comparison;

MD_MUST_USE md_status cli_comparison_print(cli_call *call, const cli_comparison *comparison);
MD_MUST_USE md_status cli_comparison_print_json(cli_call *call, const cli_comparison *comparison);

#endif
