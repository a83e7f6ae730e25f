def staff_pages(tour):
    tour.go(f"{tour.class_path}/live")
    yield "live"
    tour.follow(".tile a")
    yield "live-learner"


def learner_pages(tour):
    yield from ()
