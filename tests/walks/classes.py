def staff_pages(tour):
    yield from ()


def learner_pages(tour):
    yield from ()
