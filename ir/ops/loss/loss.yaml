# Loss functions.
defaults:
  category: loss
  semantic:
    precision_profile: {fp32: max_rel_error <= 1e-4, fp16: max_rel_error <= 1e-2}
  backend:
    cpu: {memory_layout: row_major}
  fusion: none
---
operator:
  name: onnx.NegativeLogLikelihoodLoss
  versions: [12, 13, 22]
  types:
    T: [floats, bfloat16 since 22]
    Tind: [indices]
  inputs:
    - {name: input, dtype: T, min_ndim: 2}
    - {name: target, dtype: Tind}
    - {name: weight, dtype: T, ndim: 1, optional: true}
  outputs:
    - {name: loss, dtype: T}
  attributes:
    - {name: ignore_index, type: int}
    - {name: reduction, type: enum, values: [mean, sum, none], default: mean}
  semantic:
    formula: minus the weighted input at each target class, then reduced
  cost: {flops: 2 * size(target)}
---
operator:
  name: onnx.SoftmaxCrossEntropyLoss
  versions: [12, 13]
  types:
    T: [floats, bfloat16 since 13]
    Tind: [indices]
  inputs:
    - {name: scores, dtype: T, min_ndim: 2}
    - {name: labels, dtype: Tind}
    - {name: weights, dtype: T, ndim: 1, optional: true}
  outputs:
    - {name: output, dtype: T}
    - {name: log_prob, dtype: T, optional: true}
  attributes:
    - {name: ignore_index, type: int}
    - {name: reduction, type: enum, values: [mean, sum, none], default: mean}
  semantic:
    formula: the negative log-likelihood of the log-softmax of the scores
  cost: {flops: 12 * size(scores)}
