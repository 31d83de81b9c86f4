B
out/scoresJg³,?0™¦>ÔE3?[t™>