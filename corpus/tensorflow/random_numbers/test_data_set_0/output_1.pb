	B
out/normalJ