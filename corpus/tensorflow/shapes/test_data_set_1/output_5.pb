Bout/squeezedJNÍÀì
`¾zŸ¿àu;¿T¿ò¡¾