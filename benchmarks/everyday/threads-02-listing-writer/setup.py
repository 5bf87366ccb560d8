from deskwork import seal, write

write("listings/CN-090.txt", "Beeswax candle\n\nBurns for thirty hours.\n\n£8\n\nPacked by hand in Whitby\n")
seal("listings/CN-090.txt")
