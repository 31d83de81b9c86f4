/* Which tasks have an accumulator, whose type a device may choose. */
#ifndef MD_BACKENDS_ACCUMULATOR_H
#define MD_BACKENDS_ACCUMULATOR_H

#include "backends/task.h"

/* Whether the task sums products of its first two inputs. */
bool md_task_sums_products(const md_task *task);

#endif
