B
out/scoresJõúè>†‚?