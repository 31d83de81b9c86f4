Bout/new_and_shrunkJ0NÍÀì
`¾zŸ¿àu;¿T¿ò¡¾Pa'¿p¹¾²H?À(¿?)¡¿AÈÁ?