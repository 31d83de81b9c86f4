B
out/nestedJyé¦?æsr?ş'4¿