def staff_pages(tour):
    tour.go(f"{tour.class_path}?names=1&sort=year&order=down")
    yield "gradebook-sorted"
    tour.follow("td.total a")
    yield "totals"
    tour.shell.lab("class", "import", "4B", "-", typed="Gato Montés\nOso Pardo")
    tour.go(f"{tour.class_path}/roster/surnames?names=1")
    yield "surnames"


def learner_pages(tour):
    yield from ()
