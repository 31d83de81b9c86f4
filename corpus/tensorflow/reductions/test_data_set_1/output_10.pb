Bout/dense_lossJ1e‚@
Øi@Þj$@