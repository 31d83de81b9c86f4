B
out/mappedJ0UЫ║©Л
`╬nE)==ар>q┘?≈·╬FХ╝?┘┴ю=!ЫЁ>2Жk©2V╬уza>