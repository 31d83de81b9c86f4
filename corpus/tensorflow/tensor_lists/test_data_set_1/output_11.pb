B
out/joinedJ)║©Aха?)║?Aха©