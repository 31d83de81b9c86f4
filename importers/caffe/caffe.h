/* A Caffe .prototxt with its .caffemodel, given either, as `caffe.*` operators. */
#ifndef MD_IMPORTERS_CAFFE_CAFFE_H
#define MD_IMPORTERS_CAFFE_CAFFE_H

#include "importers/importer.h"

extern const md_importer md_caffe_importer;

#endif
