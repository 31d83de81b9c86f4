/* The reference evaluator as a device. It takes whatever the others decline. */
#ifndef MD_BACKENDS_REFERENCE_H
#define MD_BACKENDS_REFERENCE_H

#include "backends/device.h"

extern const md_backend md_reference_backend;

#endif
