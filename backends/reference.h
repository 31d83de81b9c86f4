/* The reference evaluator as a device. It takes whatever the others decline. */
#ifndef MD_BACKENDS_REFERENCE_H
#define MD_BACKENDS_REFERENCE_H

#include "backends/device.h"

extern const md_backend md_reference_backend;
extern const md_kernel md_reference_kernel; /* For any task, in the host's memory. */

#endif
