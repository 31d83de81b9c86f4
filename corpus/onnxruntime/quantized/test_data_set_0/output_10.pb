B
QGemm_10_0J[f±vu+