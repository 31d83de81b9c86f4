B
out/chosenJyé¦¿æsr¿þ'4?