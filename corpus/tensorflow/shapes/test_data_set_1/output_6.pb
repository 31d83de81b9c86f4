Bout/all_squeezedJNНАм
`ѕzџїаu;їЏTїтЎѕ