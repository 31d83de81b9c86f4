BpowerJ`iHAûUç?ÑµA:ÊœA:~iB÷áÊAÙæöAC\Bw=iB[¨AõE,B'(Beû†AÖ$õAv
KB)M#BL4î?§³A|Ö'Bé]‹B‘n:At7™@_ B{ïuB