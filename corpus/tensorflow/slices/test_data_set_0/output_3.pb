B
out/shrunkJý"¹>nE)=ò¡¾!ù³>