/* TensorFlow Lite models, as `tflite.*` operators. */
#ifndef MD_IMPORTERS_TFLITE_TFLITE_H
#define MD_IMPORTERS_TFLITE_TFLITE_H

#include "importers/importer.h"

extern const md_importer md_tflite_importer;

#endif
