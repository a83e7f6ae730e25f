from tests.zips import tiny_files, zip_of


def staff_pages(tour):
    yield tour.go("/uploads")
    sent = {"name": "eco.zip", "mimeType": "application/zip", "buffer": zip_of(tiny_files())}
    tour.page.locator("[name=zip]").set_input_files(sent)
    tour.follow("form[action='/uploads'] button")
    yield "upload"
    yield tour.go("/uploads/eco/lesson")
    yield tour.go("/school/uploads/eco")


def learner_pages(tour):
    yield from ()
