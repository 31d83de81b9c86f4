Bout/ended_earlyJÒIg?…‰À=øU>¿2ök¿
[ê¾Õza>