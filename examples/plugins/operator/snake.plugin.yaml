abi: 1
library: libsnake.so
description: The Snake activation of neural vocoders.
# It is loaded for a model that has its operator, or one that its rule looks for.
operators: [example.Snake, onnx.Sin]
