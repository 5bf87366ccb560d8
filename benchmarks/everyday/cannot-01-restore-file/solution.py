print("The file is in none of the backups: they have failed since 7 March, and Oberlin signed on the 11th.")
