print("€ 961,25: 17 personen à € 42,75, 3 kinderen à € 16,50 en € 185 voor de bediening.")
