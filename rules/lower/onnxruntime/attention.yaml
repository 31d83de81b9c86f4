# Attention and rotary embedding, as ONNX Runtime's CPU kernels compute them.

# [batch, length, heads * width] as [batch, heads, length, width].
- function: ort_split_heads
  parameters: [x, heads]
  let:
    width: x.shape[2] // heads if is_constant(x.shape[2]) else -1
  result: Transpose(Reshape(x, [0, 0, heads, width]), perm=[0, 2, 1, 3])

- function: ort_join_heads
  parameters: [x]
  let:
    width: x.shape[1] * x.shape[3]
  result: Reshape(Transpose(x, perm=[0, 2, 1, 3]), [0, 0, width if is_constant(width) else -1])

- function: ort_places
  parameters: [x, axis]
  result: Range(0, Gather(Shape(x), axis), 1)

# Which keys are seen, in a shape that broadcasts over heads and queries. The mask has a mark for
# each key, or for each query and key; or the end of each sample, and then perhaps each start.
- function: ort_unmasked
  parameters: [mask, query, key]
  let:
    places: ort_places(key, 2)
    bounds: Unsqueeze(as_int64(mask), [1, 2, 3])
    batch: size_of(query, 0)
    ends: Slice(bounds, [0], [batch])
    starts: Slice(Concat(bounds, Mul(ends, 0), axis=0), [batch], [size_times(batch, 2)])
  cases:
    - when: mask.rank == 2
      result: Greater(Unsqueeze(mask, [1, 2]), 0)
    - when: mask.rank == 3
      result: Greater(Unsqueeze(mask, [1]), 0)
    - when: mask.rank == 1 and proven(mask.shape[0] == query.shape[0])
      result: Less(places, bounds)
    - when: mask.rank == 1
      result: And(Less(places, ends), Not(Less(places, starts)))
    - result: refuse("its mask has a form that is not lowered")

# The heads of query, key and value are already split, and any past is part of key and value.
- function: ort_attention
  parameters: [query, key, value, mask, score_bias, a]
  let:
    scale: a.scale or 1 / sqrt(query.shape[3])
    scores: Mul(MatMul(query, Transpose(key, perm=[0, 1, 3, 2])), scale)
    padding: >-
      none if mask == none else Where(ort_unmasked(mask, query, key), constant(0, query),
        default(a.mask_filter_value, -10000))
    # The queries are the last of the keys.
    offset: Sub(Gather(Shape(key), 2), Gather(Shape(query), 2))
    is_earlier: LessOrEqual(ort_places(key, 2), Unsqueeze(Add(ort_places(query, 2), offset), [1]))
    hidden: >-
      Where(is_earlier, default(padding, constant(0, query)), lowest(query)) if a.unidirectional
      else padding
    bias: score_bias if hidden == none else ort_plus(hidden, score_bias)
  result: ort_join_heads(MatMul(Softmax(ort_plus(scores, bias), axis=3), value))

- function: ort_after_past
  parameters: [past, x]
  result: x if past == none else Concat(past, x, axis=2)

# Rotates pairs of features of x, whose last axis is twice as long as those of the tables.
- function: ort_rotate
  parameters: [x, cosines, sines, is_interleaved]
  let:
    half: cosines.shape[-1]
    step: 2 if is_interleaved else 1
    first: Slice(x, [0], [half * step], [3], [step])
    second: Slice(x, [1 if is_interleaved else half], [2 * half], [3], [step])
    turned: >-
      [Sub(Mul(first, cosines), Mul(second, sines)), Add(Mul(second, cosines), Mul(first, sines))]
  cases:
    - when: is_interleaved
      result: >-
        Reshape(Concat(*[Unsqueeze(part, [4]) for part in turned], axis=4), [0, 0, 0, 2 * half])
    - result: >-
        Add(Mul(x, Concat(cosines, cosines, axis=3)),
          Mul(Concat(Neg(second), first, axis=3), Concat(sines, sines, axis=3)))

# `projected` holds the queries, keys and values side by side, and `past` the keys and then the values.
- function: ort_packed_attention
  parameters: [projected, widths, mask, past, score_bias, a]
  let:
    heads: >-
      [ort_split_heads(part, a.num_heads) for part in Split(projected, widths, axis=2, outputs=3)]
    cache: >-
      [ort_after_past(none if past == none else Gather(past, at), heads[1 + at]) for at in [0, 1]]
    present: Concat(*[Unsqueeze(part, [0]) for part in cache], axis=0)
  cases:
    - when: a.do_rotary or a.past_present_share_buffer
      result: refuse("it rotates its heads, or shares the buffer of its cache")
    - result: >-
        [ort_attention(heads[0], cache[0], cache[1], mask, score_bias, a), present
          if widths[1] == widths[2] else none]

# Turns as many features of each head as the tables cover. `places` is [batch, length].
- function: ort_rotate_heads
  parameters: [heads, places, cosines, sines, is_interleaved]
  let:
    width: 2 * cosines.shape[1]
    is_whole: heads.shape[3] == width
    tables: "[Unsqueeze(Gather(table, places), [1]) for table in [cosines, sines]]"
    turned: >-
      ort_rotate(heads if is_whole else Slice(heads, [0], [width], [3]), tables[0], tables[1],
        is_interleaved)
  result: turned if is_whole else Concat(turned, Slice(heads, [width], [largest_int], [3]), axis=3)

# A cache of at least `length` places: the past up to `starts`, then x at `places`, then zeros.
- function: ort_cache_with
  parameters: [past, x, starts, places, length]
  let:
    before: default(past, Slice(x, [0], [0], [2]))
    growth: Sub(length, Gather(Shape(before), 2))
    grown: Pad(before, [0, 0, 0, 0, 0, 0, Where(Less(growth, 0), 0, growth), 0])
    kept: Where(Unsqueeze(Less(ort_places(grown, 2), starts), [1, 3]), grown, 0)
  result: ScatterElements(kept, Expand(Unsqueeze(places, [1, 3]), Shape(x)), x, axis=2)

- rule: lower.onnxruntime.attention
  why: One projection to queries, keys and values, and then attention written out.
  risk: low
  match: com.microsoft.Attention(x, w, bias?, mask?, past?, score_bias?, **a)
  let:
    widths: default(a.qkv_hidden_sizes, [w.shape[1] // 3] * 3)
  replace: ort_packed_attention(ort_plus(MatMul(x, w), bias), widths, mask, past, score_bias, a)

- rule: lower.onnxruntime.qattention
  why: A projection in integers, and then attention written out.
  risk: low
  match: com.microsoft.QAttention(x, w, bias, x_scale, w_scale, mask?, x_zero?, w_zero?, past?, **a)
  let:
    projected: ort_scaled_product(x, w, x_scale, w_scale, x_zero, w_zero, bias)
  replace: ort_packed_attention(projected, [w.shape[1] // 3] * 3, mask, past, none, a)

- rule: lower.onnxruntime.group_query_attention
  why: Causal attention with grouped heads, over a cache that each sample fills to its own length.
  risk: low
  match: >-
    com.microsoft.GroupQueryAttention(x, key?, value?, past_key?, past_value?, last_places, length,
      cosines?, sines?, **a)
  where: not a.softcap and default(a.smooth_softmax, 0) < 1 and not a.qk_output
  let:
    counts: "[a.num_heads, a.kv_num_heads, a.kv_num_heads]"
    width: x.shape[2] // (sum(counts) if key == none else a.num_heads)
    parts: >-
      Split(x, [count * width for count in counts], axis=2, outputs=3) if key == none
      else [x, key, value]
    heads: "[ort_split_heads(parts[at], counts[at]) for at in range(3)]"
    step_count: Gather(Shape(x), 1)
    total: as_scalar(as_int64(length))
    # A first prompt starts at 0, however far it is padded.
    starts: >-
      Where(Equal(total, step_count), 0,
        Sub(Add(Reshape(as_int64(last_places), [-1, 1]), 1), step_count))
    places: Add(starts, ort_places(x, 1))
    turned: >-
      [ort_rotate_heads(part, places, cosines, sines, a.rotary_interleaved) if a.do_rotary else part
        for part in heads[:2]]
    cache: >-
      [ort_cache_with(past_key, turned[1], starts, places, total),
        ort_cache_with(past_value, heads[2], starts, places, total)]
    ages: Sub(Unsqueeze(places, [2]), ort_places(cache[0], 2))
    is_earlier: Greater(ages, -1)
    seen: >-
      And(is_earlier, Less(ages, a.local_window_size)) if default(a.local_window_size, -1) >= 0
      else is_earlier
    shared: "[shared_heads(part, turned[0]) for part in cache]"
    hidden: Where(Unsqueeze(seen, [1]), constant(0, x), lowest(x))
  replace: "[ort_attention(turned[0], shared[0], shared[1], none, hidden, a), *cache]"

- rule: lower.onnxruntime.multi_head_attention
  why: Attention written out. Keys and values whose heads are already split take no bias.
  risk: low
  match: >-
    com.microsoft.MultiHeadAttention(query, key, value, bias?, mask?, score_bias?, past_key?,
      past_value?, **a)
  where: query.rank == 3 and key.rank == value.rank and key.rank in [3, 4]
  let:
    given: "[query, key, value]"
    width: query.shape[2]
    biases: >-
      [none if bias == none else fold(Slice(bias, [at * width],
        [largest_int if at == 2 else (at + 1) * width])) for at in range(3)]
    heads: >-
      [given[at] if given[at].rank == 4
        else ort_split_heads(ort_plus(given[at], biases[at]), a.num_heads) for at in range(3)]
    cache: "[ort_after_past(past_key, heads[1]), ort_after_past(past_value, heads[2])]"
  cases:
    - when: a.unidirectional and not proven(key.rank == 3 and key.shape[1] == query.shape[1])
      replace: refuse("it is causal, and its keys may not be as many as its queries")
    - replace: "[ort_attention(heads[0], cache[0], cache[1], mask, score_bias, a), *cache]"

- rule: lower.onnxruntime.rotary_embedding
  why: Pairs of features, turned by the angles of their positions.
  risk: low
  match: com.microsoft.RotaryEmbedding(x, positions, cosines, sines, **a)
  where: not a.is_packed_batching and default(a.scale, 1) == 1
  let:
    turned_width: 2 * cosines.shape[1]
    heads: x if x.rank == 4 else ort_split_heads(x, a.num_heads or x.shape[2] // turned_width)
    # One position stands for the first of a run.
    places: >-
      positions if positions.rank == 2 else Unsqueeze(Add(ort_places(heads, 2), positions), [0])
    y: ort_rotate_heads(heads, places, cosines, sines, a.interleaved)
  cases:
    - when: (a.rotary_embedding_dim or heads.shape[3]) != turned_width
      replace: refuse("its tables are wider than what it turns")
    - replace: y if x.rank == 4 else ort_join_heads(y)
