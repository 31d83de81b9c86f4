B
out/mappedJÛt
?šÏ[>ióµ>Pa'¿p¹¾ž²H?