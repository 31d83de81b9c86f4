BrightJ่ม;โ
@pA