def staff_pages(tour):
    page = tour.page
    tour.go(f"{tour.class_path}?names=1")
    tour.follow("tbody tr:last-child a.points")
    tour.follow("[href*='/attempts/']")
    page.locator(".line-number").nth(4).click()
    page.locator("#new-comment textarea").fill("MAX_STEPS?\n    `used += 1`")
    tour.follow("#new-comment button.primary")
    page.locator(".line-number").nth(6).click()
    page.locator(".thread summary").click()
    yield "attempt-with-comments"
    tour.follow(".case-chooser button")
    yield "projected-run"


def learner_pages(tour):
    yield tour.go("/account/comments")
