Bout/backwardsJÒIg?…‰À=øU>¿2ök¿
[ê¾Õza>