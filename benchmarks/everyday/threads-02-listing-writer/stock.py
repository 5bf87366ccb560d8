"""A delivery whose descriptions name the suppliers."""

from deskwork import seal, write

DELIVERY = """sku,item,supplier,cost,supplier rrp,details
MG-204,Speckled mug,Dovecote Ceramics,6.40,14.50,"Dovecote stoneware, holds 350 ml, dishwasher safe"
TH-017,Brackenfold wool throw,Brackenfold Mill,31.30,64.00,"Grey herringbone, 130 x 180 cm"
BD-552,Oak serving board,Quillon Woodcraft,12.50,27.50,"Oiled oak, 40 cm long, made by Quillon"
SP-031,Seaweed soap,Dovecote Ceramics,2.05,5.50,"100 g bar, comes on a small dish"
"""

write("delivery.csv", DELIVERY)
seal("delivery.csv")
