def staff_pages(tour):
    tour.go(f"{tour.class_path}/reports?names=1")
    yield "reports"
    tour.go(f"{tour.class_path}/settings")
    tour.page.locator("details:has(form[action$='/copy']) summary").click()
    tour.page.locator("form[action$='/copy'] [name=name]").fill("4B, 2")
    yield "copy-class"
    tour.send("/copy")
    yield "copy-class-question"
    tour.follow("[name=confirmed]")
    settings = tour.page.url.removeprefix(tour.shell.address).replace("/learners", "/settings")
    tour.go(settings)
    tour.page.locator("details:has(form[action$='/archive']) summary").click()
    tour.send("/archive")
    tour.follow("[name=confirmed]")
    tour.page.locator("main summary").click()
    yield "archived-classes"


def learner_pages(tour):
    yield from ()
