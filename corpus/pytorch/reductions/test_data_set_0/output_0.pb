BstackJ
¶ì@ìhR>Ë,@­@'À