# Finds the edges in a picture:
#   mdconvert run edges.yaml --input photo=photo.png -o edges.png
graph:
  name: edges
  nodes:
    - id: photo
      op: io.Imread
    - id: luma
      op: color.RGB2Gray
    - id: smooth
      op: filter.GaussianBlur
      attrs: {kernel_size: 5, sigma: 1.5}
    - id: edges
      op: filter.Laplacian
      attrs: {border_mode: reflect}
    - id: contrast
      op: math.MaxMinNormalize
  edges:
    - {from: photo, to: luma}
    - {from: luma, to: smooth, lifetime: read_once}
    - {from: smooth, to: edges}
    - {from: edges, to: contrast}
  resource:
    default_device: cpu
    placements:
      - {node: edges, device: [cpu, gpu]}
