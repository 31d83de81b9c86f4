B
out/mappedJÒIg?…‰À=øU>¿2ök¿
[ê¾Õza>