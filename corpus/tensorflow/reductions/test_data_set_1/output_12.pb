Bout/top_valuesJÒIg?…‰À=Õza>2V¾Ût
?ióµ>