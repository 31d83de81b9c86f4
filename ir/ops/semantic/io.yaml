# Where data enters a pipeline.
operator:
  name: io.Imread
  category: io
  inputs:
    - {name: picture, dtype: float32, symbolic_shape: [N, C, H, W]}
  outputs:
    - {name: output, dtype: same_as_input, shape_inference: [N, C, H, W]}
  attributes:
    - name: color_mode
      type: enum
      values: [rgb, bgr, gray]
      validator: C == (1 if value == 'gray' else 3)
  semantic:
    formula: >-
      the pixels of a PNG or JPEG file, from 0 to 255. Typed without an input, it gives the graph
      one that is named after it, and `run` decodes the file for that input in this colour mode.
    reference: Identity(picture)
    precision_profile: {fp32: max_abs_error <= 0}
  backend:
    cpu: {memory_layout: NCHW}
  cost: {flops: 0, bytes: 0}
  fusion: none
