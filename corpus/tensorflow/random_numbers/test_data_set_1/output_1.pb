	B
out/normalJ