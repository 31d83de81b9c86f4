B
out/rolledJzŸ¿àu;¿T¿ò¡¾NÍÀì
`¾