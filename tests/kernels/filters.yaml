- test: each filter with each border
  devices: [cpu, opencl, cuda]
  draw:
    T: [float32, float32, float16]
    border: [constant, reflect, replicate, valid]
    size: [3, 5, 7, 9, 11]
    sigma: [0.0, 0.5..3.0]
    H: 1..20
    W: [1..12, 13..150]
  where: border != 'valid' or min(H, W) >= size
  given: {x: "T[1, 2, H, W] in 0..1"}
  let: {small: 1 / 4**size}
  special: [nan]
  graph:
    - filter.GaussianBlur(x, kernel_size=size, sigma=sigma, border_mode=border)
    - filter.Laplacian(x, kernel_size=size, border_mode=border, scale=16 * small)
    - filter.Sobel(x, kernel_size=size, border_mode=border, scale=16 * small)
    - filter.Sobel(x, kernel_size=size, direction='y', border_mode=border, scale=16 * small)
- test: a blur and a derivative are one pass, borders included
  devices: [cpu, opencl, cuda]
  draw:
    first: [reflect, constant, replicate, valid]
    second: [constant, reflect, replicate, valid, reflect]
    size: [1, 3, 5]
    wide: [3, 5]
    H: [1..8, 9..70]
    W: 1..200
  where: "'valid' not in [first, second] or min(H, W) >= 9"
  given: {x: "float32[2, 1, H, W] in 0..1"}
  let: {blurred: "filter.GaussianBlur(x, kernel_size=size, sigma=1.5, border_mode=first)"}
  special: [nan]
  graph: >-
    filter.Laplacian(blurred, kernel_size=wide, border_mode=second, scale=0.25) if size != 3
    else filter.Sobel(blurred, kernel_size=wide, border_mode=second, scale=0.25)
  launches: 1
- test: a blur that is also a result
  devices: [cpu, opencl, cuda]
  given: {x: "float32[1, 1, 9, 20] in 0..1"}
  let: {blurred: filter.GaussianBlur(x)}
  graph: [blurred, filter.Laplacian(blurred)]
- test: the edge pipeline
  devices: [cpu, opencl, cuda]
  draw: {is_planar: [true, false], axes: [none, [1, 2, 3], [2, 3]], H: 4..90, W: 4..130}
  given: {x: "float32[*([2, 3, H, W] if is_planar else [2, H, W, 3])] in 0..1"}
  let:
    gray: color.RGB2Gray(x if is_planar else Transpose(x, perm=[0, 3, 1, 2]))
    blurred: filter.GaussianBlur(gray, kernel_size=5, sigma=1.5)
  special: [nan]
  graph: math.MaxMinNormalize(filter.Laplacian(blurred, border_mode='reflect'), axes=axes)
  launches: {cpu: 1}
- test: gray
  devices: [cpu, opencl, cuda]
  draw: {T: [float32, float16], W: 1..80}
  given: {x: "T[2, 3, 3, W] in 0..1"}
  graph: color.RGB2Gray(x)
- test: stretching to the range from 0 to 1
  devices: [cpu, opencl, cuda]
  draw: {T: [float32, float16], axes: [none, [-1], [1, 2], [0]], W: [2..40, 3000..9000], epsilon: [0.0, 0.5]}
  given: {x: "T[3, 4, W]"}
  graph: math.MaxMinNormalize(x, axes=axes, epsilon=epsilon)
