B
out/nestedJl¿€>F‡¾½ò£?ßÕV>¡!‰¿ý"9?