# ONNX computes with no complex type, so a spectrum is lowered together with what makes it real
# again. On the way it has a last axis of two numbers.

# `shape` is none, or what the spectrum is reshaped to.
- function: tflite_spectrum
  parameters: [x, lengths, shape]
  let:
    rows: DFT(Unsqueeze(x, [-1]), lengths[1], -2, onesided=1)
    whole: rows if proven(lengths[0] == 1 and x.shape[-2] == 1) else DFT(rows, lengths[0], -3)
  result: whole if shape == none else Reshape(whole, Concat(shape, [2], axis=0))

- rule: lower.tflite.complex_abs
  why: The length of each pair in a real signal's spectrum.
  risk: low
  match: tflite.COMPLEX_ABS(Reshape(tflite.RFFT2D(x, lengths), shape)?)
  replace: ReduceL2(tflite_spectrum(x, lengths, shape), [-1], keepdims=0)

- rule: lower.tflite.real
  why: The first of each pair in a real signal's spectrum.
  risk: low
  match: tflite.REAL(Reshape(tflite.RFFT2D(x, lengths), shape)?)
  replace: Gather(tflite_spectrum(x, lengths, shape), 0, axis=-1)

- rule: lower.tflite.imag
  why: The second of each pair in a real signal's spectrum.
  risk: low
  match: tflite.IMAG(Reshape(tflite.RFFT2D(x, lengths), shape)?)
  replace: Gather(tflite_spectrum(x, lengths, shape), 1, axis=-1)
