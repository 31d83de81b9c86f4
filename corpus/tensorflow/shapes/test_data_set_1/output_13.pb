Bout/broadcastJ0NНАм
`ѕzџїаu;їЏTїтЎѕNНАм
`ѕzџїаu;їЏTїтЎѕ