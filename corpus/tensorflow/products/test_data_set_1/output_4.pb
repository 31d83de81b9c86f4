B
out/einsumJS™>y8@þ†?}b5¿¡Û½m¿À