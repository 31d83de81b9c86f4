BstepsJÒIg?…‰À=øU>¿2ök¿
[ê¾Õza>