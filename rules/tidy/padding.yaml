# A Pad before a convolution or pool becomes that operator's own padding.

# The amounts for every axis, the starts and then the ends.
- function: pads_of_all_axes
  parameters: [x, pads, axes]
  let:
    listed: range(x.rank) if axes == none else positive_axis(list(axes), x.rank)
    places: listed + [axis + x.rank for axis in listed]
  result: "[pads[index(places, i)] if i in places else 0 for i in range(2 * x.rank)]"

- function: pads_only_space
  parameters: [amounts, rank]
  result: >-
    is_constant(amounts) and none_negative(amounts)
    and amounts[:2] + amounts[rank:rank + 2] == [0, 0, 0, 0]

- function: joined_pads
  parameters: [amounts, rank, own]
  let:
    spatial: amounts[2:rank] + amounts[rank + 2:]
  result: spatial if own == none else [spatial[i] + own[i] for i in range(len(spatial))]

# Runtimes refuse a pool whose window could lie wholly in its padding.
- function: pads_within_window
  parameters: [pads, window]
  result: all([pads[i] < window[i % len(window)] for i in range(len(pads))])

- rule: tidy.pad.conv
  why: A convolution can pad its input with zeros by itself.
  risk: exact
  match: Conv(Pad(x, pads, fill?, axes?), w, b?, pads=own, auto_pad='NOTSET' | 'VALID', **attrs)
  let:
    amounts: pads_of_all_axes(x, pads, axes)
  where:
    - fill == none or scalar(fill) == 0
    - check: pads_only_space(amounts, x.rank)
      else: it crops, or pads the batch or the channels
  replace: Conv(x, w, b, pads=joined_pads(amounts, x.rank, own), **attrs)

- rule: tidy.pad.average_pool
  why: An average that counts its padding can pad its input with zeros by itself.
  match: >-
    AveragePool(Pad(x, pads, fill?, axes?), pads=own, auto_pad='NOTSET' | 'VALID', ceil_mode=0,
                count_include_pad=counts, **attrs)
  let:
    amounts: pads_of_all_axes(x, pads, axes)
    joined: joined_pads(amounts, x.rank, own)
  where:
    - fill == none or scalar(fill) == 0
    - pads_only_space(amounts, x.rank) and pads_within_window(joined, attrs.kernel_shape)
    - check: counts or sum(list(own)) == 0
      else: the pool's own padding does not count in the average
  replace: AveragePool(x, pads=joined, count_include_pad=1, **attrs)

# Minus infinity does not do for every input: ONNX Runtime pads a MaxPool with the lowest finite
# number, which wins a window that holds nothing but minus infinity.
- rule: tidy.pad.max_pool
  why: Padding that can never be the maximum is what MaxPool adds by itself.
  match: >-
    MaxPool(Pad(x, pads, fill?, axes?), pads=own, auto_pad='NOTSET' | 'VALID', ceil_mode=0, **attrs)
  let:
    amounts: pads_of_all_axes(x, pads, axes)
    joined: joined_pads(amounts, x.rank, own)
    filler: 0 if fill == none else scalar(fill)
  where:
    - output_count == 1 and product(list(attrs.dilations)) == 1
    - pads_only_space(amounts, x.rank) and pads_within_window(joined, attrs.kernel_shape)
    - check: filler <= 0 and (producer(x) == 'onnx.Relu' or is_unsigned(x))
      else: the padding, {filler}, could be the maximum
  replace: MaxPool(x, pads=joined, **attrs)

# TensorFlow convolves a line as a picture of one row, and pads it before it adds that axis.
- rule: tidy.pad.new_axis
  why: A Pad can follow a new axis, and there it may meet the convolution that it serves.
  risk: exact
  match: Unsqueeze(padded, axes)
  with:
    padded: Pad(x, pads, fill?, padded_axes?)
  let:
    amounts: pads_of_all_axes(x, pads, padded_axes)
    at: positive_axis(scalar(axes), 4)
  where: x.rank == 3 and axes.size == 1 and readers(padded) == 1 and is_constant(amounts)
  replace: >-
    Pad(Unsqueeze(x, axes), [*amounts[:at], 0, *amounts[at:3 + at], 0, *amounts[3 + at:]], fill)
