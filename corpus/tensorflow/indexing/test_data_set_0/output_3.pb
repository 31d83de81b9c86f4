B
out/pointsJ¡!	¿ý"¹>êŽ¿nE)=T¿ò¡¾