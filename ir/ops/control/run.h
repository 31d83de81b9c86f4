/* Running the operators that hold a subgraph. */
#ifndef MD_IR_OPS_CONTROL_RUN_H
#define MD_IR_OPS_CONTROL_RUN_H

#include "ir/eval.h"

MD_MUST_USE md_status md_run_if(md_run *run);
MD_MUST_USE md_status md_run_loop(md_run *run);
MD_MUST_USE md_status md_run_scan(md_run *run);

#endif
