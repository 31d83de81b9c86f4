# Classical machine learning: the domain ai.onnx.ml.
defaults:
  category: ml
  semantic:
    precision_profile: {fp32: max_rel_error <= 1e-4}
  backend:
    cpu: {memory_layout: row_major}
  fusion: none
---
operator:
  name: ai.onnx.ml.ArrayFeatureExtractor
  versions: [1]
  types:
    T: [indices, float32, float64, string]
  inputs:
    - {name: X, dtype: T}
    - {name: Y, dtype: int64}
  outputs:
    - {name: Z, dtype: T}
  semantic:
    formula: the elements at the given indices of the last axis
---
operator:
  name: ai.onnx.ml.Binarizer
  versions: [1]
  types:
    T: [indices, float32, float64]
  inputs:
    - {name: X, dtype: T}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: threshold, type: float, default: 0.0}
  semantic:
    formula: 1 where x exceeds the threshold, else 0
---
operator:
  name: ai.onnx.ml.CastMap
  versions: [1]
  types:
    T1: [map(int64 to float32), map(int64 to string)]
    T2: [float32, int64, string]
  inputs:
    - {name: X, dtype: T1}
  outputs:
    - {name: Y, dtype: T2}
  attributes:
    - {name: cast_to, type: enum, values: [TO_FLOAT, TO_STRING, TO_INT64], default: TO_FLOAT}
    - {name: map_form, type: enum, values: [DENSE, SPARSE], default: DENSE}
    - {name: max_map, type: int, default: 1}
  semantic:
    formula: a map's values as a row, in the order of their keys
---
operator:
  name: ai.onnx.ml.CategoryMapper
  versions: [1]
  types:
    T1: [int64, string]
    T2: [int64, string]
  inputs:
    - {name: X, dtype: T1}
  outputs:
    - {name: Y, dtype: T2}
  attributes:
    - {name: cats_int64s, type: ints}
    - {name: cats_strings, type: strings}
    - {name: default_int64, type: int, default: -1}
    - {name: default_string, type: string, default: _Unused}
  semantic:
    formula: strings to integers or back, by two parallel lists
---
operator:
  name: ai.onnx.ml.DictVectorizer
  versions: [1]
  types:
    T1: [map(int64 to float32), map(int64 to float64), map(int64 to string), map(string to float32),
         map(string to float64), map(string to int64)]
    T2: [float32, float64, int64, string]
  inputs:
    - {name: X, dtype: T1}
  outputs:
    - {name: Y, dtype: T2}
  attributes:
    - {name: int64_vocabulary, type: ints}
    - {name: string_vocabulary, type: strings}
  semantic:
    formula: a map's values as a row, placed by a vocabulary
---
operator:
  name: ai.onnx.ml.FeatureVectorizer
  versions: [1]
  types:
    T1: [indices, float32, float64]
  inputs:
    - {name: X, dtype: T1, variadic: true}
  outputs:
    - {name: Y, dtype: float32}
  attributes:
    - {name: inputdimensions, type: ints}
  semantic:
    formula: the inputs side by side, each cut or padded to its stated width
---
operator:
  name: ai.onnx.ml.Imputer
  versions: [1]
  types:
    T: [indices, float32, float64]
  inputs:
    - {name: X, dtype: T}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: imputed_value_floats, type: floats}
    - {name: imputed_value_int64s, type: ints}
    - {name: replaced_value_float, type: float, default: 0.0}
    - {name: replaced_value_int64, type: int, default: 0}
  semantic:
    formula: x with each missing value replaced
---
operator:
  name: ai.onnx.ml.LabelEncoder
  versions: [1, 2, 4]
  types:
    T1: [int64, string, float32 since 2, float64 since 4, int16 since 4, int32 since 4]
    T2: [int64, string, float32 since 2, float64 since 4, int16 since 4, int32 since 4]
  inputs:
    - {name: X, dtype: T1}
  outputs:
    - {name: Y, dtype: T2}
  attributes:
    - {name: default_float, type: float, default: -0.0, since: 2}
    - {name: default_int64, type: int, default: -1}
    - {name: default_string, type: string, default: _Unused}
    - {name: default_tensor, type: tensor, since: 4}
    - {name: keys_floats, type: floats, since: 2}
    - {name: keys_int64s, type: ints, since: 2}
    - {name: keys_strings, type: strings, since: 2}
    - {name: keys_tensor, type: tensor, since: 4}
    - {name: values_floats, type: floats, since: 2}
    - {name: values_int64s, type: ints, since: 2}
    - {name: values_strings, type: strings, since: 2}
    - {name: values_tensor, type: tensor, since: 4}
    - {name: classes_strings, type: strings, until: 2}
  semantic:
    formula: the value of each key, or a default
---
operator:
  name: ai.onnx.ml.LinearClassifier
  versions: [1]
  types:
    T1: [indices, float32, float64]
    T2: [int64, string]
  inputs:
    - {name: X, dtype: T1}
  outputs:
    - {name: Y, dtype: T2}
    - {name: Z, dtype: float32}
  attributes:
    - {name: classlabels_ints, type: ints}
    - {name: classlabels_strings, type: strings}
    - {name: coefficients, type: floats, required: true}
    - {name: intercepts, type: floats}
    - {name: multi_class, type: int, default: 0}
    - {name: post_transform, type: enum, values: [NONE, SOFTMAX, LOGISTIC, SOFTMAX_ZERO, PROBIT],
       default: NONE}
  semantic:
    formula: linear scores for each class, and the label of the best
---
operator:
  name: ai.onnx.ml.LinearRegressor
  versions: [1]
  types:
    T: [indices, float32, float64]
  inputs:
    - {name: X, dtype: T}
  outputs:
    - {name: Y, dtype: float32}
  attributes:
    - {name: coefficients, type: floats}
    - {name: intercepts, type: floats}
    - {name: post_transform, type: enum, values: [NONE, SOFTMAX, LOGISTIC, SOFTMAX_ZERO, PROBIT],
       default: NONE}
    - {name: targets, type: int, default: 1}
  semantic:
    formula: X times the coefficients, plus the intercepts
---
operator:
  name: ai.onnx.ml.Normalizer
  versions: [1]
  types:
    T: [indices, float32, float64]
  inputs:
    - {name: X, dtype: T}
  outputs:
    - {name: Y, dtype: float32}
  attributes:
    - {name: norm, type: enum, values: [MAX, L1, L2], default: MAX}
  semantic:
    formula: each row divided by its maximum, its L1 norm or its L2 norm
---
operator:
  name: ai.onnx.ml.OneHotEncoder
  versions: [1]
  types:
    T: [indices, float32, float64, string]
  inputs:
    - {name: X, dtype: T}
  outputs:
    - {name: Y, dtype: float32}
  attributes:
    - {name: cats_int64s, type: ints}
    - {name: cats_strings, type: strings}
    - {name: zeros, type: int, default: 1}
  semantic:
    formula: 1 at each element's category along a new last axis, and 0 elsewhere
---
operator:
  name: ai.onnx.ml.Scaler
  versions: [1]
  types:
    T: [indices, float32, float64]
  inputs:
    - {name: X, dtype: T}
  outputs:
    - {name: Y, dtype: float32}
  attributes:
    - {name: offset, type: floats}
    - {name: scale, type: floats}
  semantic:
    formula: (x - offset) * scale
---
operator:
  name: ai.onnx.ml.SVMClassifier
  versions: [1]
  types:
    T1: [indices, float32, float64]
    T2: [int64, string]
  inputs:
    - {name: X, dtype: T1}
  outputs:
    - {name: Y, dtype: T2}
    - {name: Z, dtype: float32}
  attributes:
    - {name: classlabels_ints, type: ints}
    - {name: classlabels_strings, type: strings}
    - {name: coefficients, type: floats}
    - {name: kernel_params, type: floats}
    - {name: kernel_type, type: enum, values: [LINEAR, POLY, RBF, SIGMOID], default: LINEAR}
    - {name: post_transform, type: enum, values: [NONE, SOFTMAX, LOGISTIC, SOFTMAX_ZERO, PROBIT],
       default: NONE}
    - {name: prob_a, type: floats}
    - {name: prob_b, type: floats}
    - {name: rho, type: floats}
    - {name: support_vectors, type: floats}
    - {name: vectors_per_class, type: ints}
  semantic:
    formula: the label and scores that a support vector machine gives
---
operator:
  name: ai.onnx.ml.SVMRegressor
  versions: [1]
  types:
    T: [indices, float32, float64]
  inputs:
    - {name: X, dtype: T}
  outputs:
    - {name: Y, dtype: float32}
  attributes:
    - {name: coefficients, type: floats}
    - {name: kernel_params, type: floats}
    - {name: kernel_type, type: enum, values: [LINEAR, POLY, RBF, SIGMOID], default: LINEAR}
    - {name: n_supports, type: int, default: 0}
    - {name: one_class, type: int, default: 0}
    - {name: post_transform, type: enum, values: [NONE, SOFTMAX, LOGISTIC, SOFTMAX_ZERO, PROBIT],
       default: NONE}
    - {name: rho, type: floats}
    - {name: support_vectors, type: floats}
  semantic:
    formula: the value that a support vector machine gives
---
operator:
  name: ai.onnx.ml.TreeEnsemble
  versions: [5]
  types:
    T: [floats]
  inputs:
    - {name: X, dtype: T, ndim: 2}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: aggregate_function, type: int, default: 1, values: [0, 1, 2, 3]}
    - {name: leaf_targetids, type: ints, required: true}
    - {name: leaf_weights, type: tensor, required: true}
    - {name: membership_values, type: tensor}
    - {name: n_targets, type: int, validator: value > 0}
    - {name: nodes_falseleafs, type: ints, required: true}
    - {name: nodes_falsenodeids, type: ints, required: true}
    - {name: nodes_featureids, type: ints, required: true}
    - {name: nodes_hitrates, type: tensor}
    - {name: nodes_missing_value_tracks_true, type: ints}
    - {name: nodes_modes, type: tensor, required: true}
    - {name: nodes_splits, type: tensor, required: true}
    - {name: nodes_trueleafs, type: ints, required: true}
    - {name: nodes_truenodeids, type: ints, required: true}
    - {name: post_transform, type: int, default: 0, values: [0, 1, 2, 3, 4]}
    - {name: tree_roots, type: ints, required: true}
  semantic:
    formula: the leaves that each row reaches in a set of decision trees, aggregated by target
---
operator:
  name: ai.onnx.ml.TreeEnsembleClassifier
  versions: [1, 3]
  until: 5
  types:
    T1: [indices, float32, float64]
    T2: [int64, string]
  inputs:
    - {name: X, dtype: T1}
  outputs:
    - {name: Y, dtype: T2}
    - {name: Z, dtype: float32}
  attributes:
    - {name: base_values, type: floats}
    - {name: base_values_as_tensor, type: tensor, since: 3}
    - {name: class_ids, type: ints}
    - {name: class_nodeids, type: ints}
    - {name: class_treeids, type: ints}
    - {name: class_weights, type: floats}
    - {name: class_weights_as_tensor, type: tensor, since: 3}
    - {name: classlabels_int64s, type: ints}
    - {name: classlabels_strings, type: strings}
    - {name: nodes_falsenodeids, type: ints}
    - {name: nodes_featureids, type: ints}
    - {name: nodes_hitrates, type: floats}
    - {name: nodes_hitrates_as_tensor, type: tensor, since: 3}
    - {name: nodes_missing_value_tracks_true, type: ints}
    - {name: nodes_modes, type: strings}
    - {name: nodes_nodeids, type: ints}
    - {name: nodes_treeids, type: ints}
    - {name: nodes_truenodeids, type: ints}
    - {name: nodes_values, type: floats}
    - {name: nodes_values_as_tensor, type: tensor, since: 3}
    - {name: post_transform, type: enum, values: [NONE, SOFTMAX, LOGISTIC, SOFTMAX_ZERO, PROBIT],
       default: NONE}
  semantic:
    formula: the votes of decision trees for each class, and the label of the best
---
operator:
  name: ai.onnx.ml.TreeEnsembleRegressor
  versions: [1, 3]
  until: 5
  types:
    T: [indices, float32, float64]
  inputs:
    - {name: X, dtype: T}
  outputs:
    - {name: Y, dtype: float32}
  attributes:
    - {name: aggregate_function, type: enum, values: [SUM, AVERAGE, MIN, MAX], default: SUM}
    - {name: base_values, type: floats}
    - {name: base_values_as_tensor, type: tensor, since: 3}
    - {name: n_targets, type: int, validator: value > 0}
    - {name: nodes_falsenodeids, type: ints}
    - {name: nodes_featureids, type: ints}
    - {name: nodes_hitrates, type: floats}
    - {name: nodes_hitrates_as_tensor, type: tensor, since: 3}
    - {name: nodes_missing_value_tracks_true, type: ints}
    - {name: nodes_modes, type: strings}
    - {name: nodes_nodeids, type: ints}
    - {name: nodes_treeids, type: ints}
    - {name: nodes_truenodeids, type: ints}
    - {name: nodes_values, type: floats}
    - {name: nodes_values_as_tensor, type: tensor, since: 3}
    - {name: post_transform, type: enum, values: [NONE, SOFTMAX, LOGISTIC, SOFTMAX_ZERO, PROBIT],
       default: NONE}
    - {name: target_ids, type: ints}
    - {name: target_nodeids, type: ints}
    - {name: target_treeids, type: ints}
    - {name: target_weights, type: floats}
    - {name: target_weights_as_tensor, type: tensor, since: 3}
  semantic:
    formula: the values of decision trees, aggregated by target
---
operator:
  name: ai.onnx.ml.ZipMap
  versions: [1]
  types:
    T: [seq(map(int64 to float32)), seq(map(string to float32))]
  inputs:
    - {name: X, dtype: float32}
  outputs:
    - {name: Z, dtype: T}
  attributes:
    - {name: classlabels_int64s, type: ints}
    - {name: classlabels_strings, type: strings}
  semantic:
    formula: for each row, a map from class labels to its elements
