Bout/ended_earlyJÛt
?šÏ[>ióµ>Pa'¿p¹¾ž²H?