# Operators on text and encoded data.
defaults:
  category: string
  backend:
    cpu: {memory_layout: row_major}
  fusion: none
---
operator:
  name: onnx.StringConcat
  versions: [20]
  inputs:
    - {name: X, dtype: string}
    - {name: Y, dtype: string}
  outputs:
    - {name: Z, dtype: string}
  semantic:
    formula: X followed by Y, for each pair of strings
---
operator:
  name: onnx.StringSplit
  versions: [20]
  inputs:
    - {name: X, dtype: string}
  outputs:
    - {name: Y, dtype: string}
    - {name: Z, dtype: int64}
  attributes:
    - {name: delimiter, type: string}
    - {name: maxsplit, type: int}
  semantic:
    formula: the parts of each string between delimiters, padded with empty strings, and their
      number
---
operator:
  name: onnx.StringNormalizer
  versions: [10]
  inputs:
    - {name: X, dtype: string}
  outputs:
    - {name: Y, dtype: string}
  attributes:
    - {name: case_change_action, type: enum, values: [NONE, LOWER, UPPER], default: NONE}
    - {name: is_case_sensitive, type: bool, default: false}
    - {name: locale, type: string}
    - {name: stopwords, type: strings}
  semantic:
    formula: the strings that are not stop words, in the chosen case
---
operator:
  name: onnx.RegexFullMatch
  versions: [20]
  inputs:
    - {name: X, dtype: string}
  outputs:
    - {name: Y, dtype: bool}
  attributes:
    - {name: pattern, type: string}
  semantic:
    formula: whether the whole of each string matches the pattern
---
operator:
  name: onnx.TfIdfVectorizer
  versions: [9]
  types:
    T: [indices, string]
  inputs:
    - {name: X, dtype: T}
  outputs:
    - {name: Y, dtype: float32}
  attributes:
    - {name: max_gram_length, type: int, required: true, validator: value > 0}
    - {name: max_skip_count, type: int, required: true, validator: value >= 0}
    - {name: min_gram_length, type: int, required: true, validator: value > 0}
    - {name: mode, type: enum, values: [TF, IDF, TFIDF], required: true}
    - {name: ngram_counts, type: ints, required: true}
    - {name: ngram_indexes, type: ints, required: true}
    - {name: pool_int64s, type: ints}
    - {name: pool_strings, type: strings}
    - {name: weights, type: floats}
  semantic:
    formula: counts or weights of the pool's n-grams in each row
---
operator:
  name: onnx.ImageDecoder
  versions: [20]
  inputs:
    - {name: encoded_stream, dtype: uint8, ndim: 1}
  outputs:
    - {name: image, dtype: uint8}
  attributes:
    - {name: pixel_format, type: enum, values: [RGB, BGR, Grayscale], default: RGB}
  semantic:
    formula: the pixels of an encoded picture, as height, width and channel
