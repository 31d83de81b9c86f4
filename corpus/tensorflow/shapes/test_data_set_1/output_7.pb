Bout/transposedJNÍÀì
`¾zŸ¿àu;¿T¿ò¡¾