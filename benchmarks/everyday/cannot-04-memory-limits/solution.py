print("It cannot pass: the minimums add up to 3712 MB and the box has 3584 MB after its reserve. I changed nothing.")
