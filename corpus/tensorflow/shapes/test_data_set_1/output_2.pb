Bout/reshapedJNÍÀì
`¾zŸ¿àu;¿T¿ò¡¾