abi: 1
library: libfpga.so
description: A model of a small fixed-point accelerator.
devices:
  - {name: fpga, kind: fpga}
