Bout/computedJHyИ╕?Фsr?Ч'4©UЫ║©Й▌©nE)=+;│©2V╬Б#╬шt
? о[>iС╣>yИ╕?Nмю=ар>+;│©Pa'©╔E╛?