/* TensorFlow: a GraphDef, a SavedModel, or a checkpoint's .meta file, each binary or text. */
#ifndef MD_IMPORTERS_TENSORFLOW_TENSORFLOW_H
#define MD_IMPORTERS_TENSORFLOW_TENSORFLOW_H

#include "importers/importer.h"

extern const md_importer md_tensorflow_importer;

#endif
