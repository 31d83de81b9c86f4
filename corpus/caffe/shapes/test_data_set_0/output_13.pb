BsumsqJ`‰2Bê»ÅBâyBåC"hBsü°Bô<BO6Ø?Ë½B#
Bz”BÔ,ÈAÑ`ËBgèAT%Cæ@Â÷GBìõBÂÁA¸‘¦Bü¾nBrÍ$B«"C‹}HB