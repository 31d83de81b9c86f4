B
out/filledJNÍÀNÍÀ