B
out/pickedJ)║?Aха©)║?Aха©)║©Aха?