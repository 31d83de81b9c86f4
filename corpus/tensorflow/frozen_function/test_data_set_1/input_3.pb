BstepsJÛt
?šÏ[>ióµ>Pa'¿p¹¾ž²H?