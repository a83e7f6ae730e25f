import csv


def ring_up(text):
    with open("prices.csv") as file:
        return next((int(cents) for name, cents in csv.reader(file) if name in text.lower()), None)
