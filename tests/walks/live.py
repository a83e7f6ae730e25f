from playwright.sync_api import expect


def staff_pages(tour):
    tour.go(f"{tour.class_path}/live")
    first_assigned = tour.page.locator("[name=assignment] option").last.get_attribute("value")
    tour.go(f"{tour.class_path}/live?names=1&assignment={first_assigned}")
    yield "live"
    tour.follow(".tile:last-child a")
    yield "live-learner"


def learner_pages(tour):
    tour.go(f"/modules/{tour.module.id}")
    tour.page.locator("#hand button").click()
    expect(tour.page.locator("#hand strong")).not_to_be_empty()
    yield "raised-hand"
