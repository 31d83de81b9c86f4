B
out/shrunkJ¾(?We)¿Ÿc„¾/?