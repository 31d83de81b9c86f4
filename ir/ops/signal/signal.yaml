# Fourier transforms and their windows.
defaults:
  category: signal
  semantic:
    precision_profile: {fp32: max_rel_error <= 1e-4, fp16: max_rel_error <= 1e-2}
  backend:
    cpu: {memory_layout: row_major}
  fusion: none
---
operator:
  name: onnx.DFT
  versions: [17, 20]
  types:
    T1: [floats, bfloat16]
    T2: [indices]
  inputs:
    - {name: input, dtype: T1, min_ndim: 2}
    - {name: dft_length, dtype: T2, optional: true}
    - {name: axis, dtype: int64, optional: true, since: 20}
  outputs:
    - {name: output, dtype: T1}
  attributes:
    - {name: inverse, type: bool, default: false}
    - {name: onesided, type: bool, default: false}
    - {name: axis, type: int, default: 1, until: 20, becomes: axis}
  semantic:
    formula: the discrete Fourier transform along an axis; the last axis holds real and imaginary
      parts
  cost: {flops: 40 * size(output)}
---
operator:
  name: onnx.STFT
  versions: [17]
  types:
    T1: [floats, bfloat16]
    T2: [indices]
  inputs:
    - {name: signal, dtype: T1}
    - {name: frame_step, dtype: T2}
    - {name: window, dtype: T1, ndim: 1, optional: true}
    - {name: frame_length, dtype: T2, optional: true}
  outputs:
    - {name: output, dtype: T1}
  attributes:
    - {name: onesided, type: bool, default: true}
  semantic:
    formula: the Fourier transform of each windowed frame of a signal
  cost: {flops: 40 * size(output)}
---
operator:
  name: onnx.HannWindow
  versions: [17]
  types:
    T1: [indices]
    T2: [numbers, bfloat16]
  inputs:
    - {name: size, dtype: T1}
  outputs:
    - {name: output, dtype: T2}
  attributes:
    - {name: output_datatype, type: int, default: 1, types_output: true}
    - {name: periodic, type: bool, default: true}
  semantic:
    formula: 0.5 - 0.5 cos(2 pi n / N)
  cost: {flops: 16 * size(output)}
---
operator:
  name: onnx.HammingWindow
  versions: [17]
  types:
    T1: [indices]
    T2: [numbers, bfloat16]
  inputs:
    - {name: size, dtype: T1}
  outputs:
    - {name: output, dtype: T2}
  attributes:
    - {name: output_datatype, type: int, default: 1, types_output: true}
    - {name: periodic, type: bool, default: true}
  semantic:
    formula: 25/46 - 21/46 cos(2 pi n / N)
  cost: {flops: 16 * size(output)}
---
operator:
  name: onnx.BlackmanWindow
  versions: [17]
  types:
    T1: [indices]
    T2: [numbers, bfloat16]
  inputs:
    - {name: size, dtype: T1}
  outputs:
    - {name: output, dtype: T2}
  attributes:
    - {name: output_datatype, type: int, default: 1, types_output: true}
    - {name: periodic, type: bool, default: true}
  semantic:
    formula: 0.42 - 0.5 cos(2 pi n / N) + 0.08 cos(4 pi n / N)
  cost: {flops: 16 * size(output)}
---
operator:
  name: onnx.MelWeightMatrix
  versions: [17]
  types:
    T1: [indices]
    T2: [floats, bfloat16]
    T3: [numbers, bfloat16]
  inputs:
    - {name: num_mel_bins, dtype: T1}
    - {name: dft_length, dtype: T1}
    - {name: sample_rate, dtype: T1}
    - {name: lower_edge_hertz, dtype: T2}
    - {name: upper_edge_hertz, dtype: T2}
  outputs:
    - {name: output, dtype: T3}
  attributes:
    - {name: output_datatype, type: int, default: 1, types_output: true}
  semantic:
    formula: triangular filters that take the bins of a spectrum to bands of the mel scale
  cost: {flops: 16 * size(output)}
