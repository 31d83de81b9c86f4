B
out/passedJNÍ”¿ì
à½z¿àu»¾T‹¾ò!¾