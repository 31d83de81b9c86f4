Bout/expandedJNÍÀì
`¾zŸ¿àu;¿T¿ò¡¾