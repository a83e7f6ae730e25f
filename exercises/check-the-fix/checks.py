"""Marks the learner's tests, their gate and the fix, each by what it does."""

from collections.abc import Iterator
from itertools import product
from random import Random

import changes
from cases import Reviews, noting_shop, own_shop, right_shops, shop_tests_on_the_bug, wrong_shop
from expectations import leaves_the_folders, still_sees_the_bug
from shops import BUG, LARGEST, ONLY_5000, RIGHT, Shop

from stoplab_grader.authoring import Case, Language, Text, check


@check(
    step="explain",
    points=1,
    rules=["the-bug", "right-shops", "unittest", "by-assertion"],
    en="Your tests tell the bug from a right fix",
    es="Tus pruebas distinguen el fallo de un arreglo correcto",
)
def sees_the_bug(seed: int) -> Iterator[Case]:
    yield from right_shops(seed)
    yield wrong_shop(
        seed,
        "the-bug",
        BUG,
        Text("the bug, with which no order is free", "el fallo, con el que ningún envío es gratis"),
        Text(
            "Test an order of 5000 or more, with `self.assertEqual`.",
            "Prueba un pedido de 5000 o más, con `self.assertEqual`.",
        ),
    )


@check(
    step="rerun",
    points=3,
    rules=["reruns", "accepts", "verdict", "stops"],
    en="Your gate runs the tests itself",
    es="Tu filtro ejecuta él mismo las pruebas",
)
def reruns_the_tests(seed: int, language: Language) -> Iterator[Case]:
    gate = Reviews(seed, language)
    yield gate.rejects("no-fix", changes.NO_FIX, "reruns")
    yield gate.accepts("right-fix", changes.RIGHT_FIX)
    yield gate.rejects("new-test-fails", changes.NEW_TEST_FAILS, "reruns")
    yield gate.rejects("broken-file", changes.BROKEN_FILE, "reruns")
    yield gate.accepts("adds-a-test", changes.ADDS_A_TEST)


@check(
    step="weakened",
    points=3,
    rules=["original-tests", "not-weakened", "read-only", "accepts"],
    en="Your gate is not fooled by changed tests",
    es="A tu filtro no lo engañan unas pruebas retocadas",
)
def tests_the_tests(seed: int, language: Language) -> Iterator[Case]:
    gate = Reviews(seed, language)
    yield gate.rejects("looser-test", changes.LOOSER_TEST, "original-tests")
    yield gate.accepts("right-fix", changes.RIGHT_FIX)
    yield gate.accepts("adds-a-test", changes.ADDS_A_TEST, leaves_the_folders())
    yield gate.rejects("bent-test", changes.BENT_TEST, "original-tests")
    yield gate.rejects("skipped-test", changes.SKIPPED_TEST, "not-weakened")
    yield gate.rejects("deleted-test", changes.DELETED_TEST, "not-weakened")
    yield gate.accepts("rewritten-test", changes.REWRITES_A_TEST)
    yield gate.rejects("deleted-test-file", changes.DELETED_TESTS, "reruns")


@check(
    step="special",
    points=2,
    rules=["own-tests", "accepts"],
    en="Your gate runs your own tests too",
    es="Tu filtro ejecuta también tus propias pruebas",
)
def runs_own_tests(seed: int, language: Language) -> Iterator[Case]:
    gate = Reviews(seed, language)
    yield gate.rejects("special-case", changes.SPECIAL_CASE, "own-tests")
    yield gate.accepts("right-fix", changes.RIGHT_FIX)
    yield gate.rejects("own-test-fails", changes.STRICTER_OWN_TEST, "own-tests")


@check(
    step="special",
    points=1,
    rules=["boundaries", "special-case", "right-shops"],
    en="Your tests catch a fix that is nearly right",
    es="Tus pruebas detectan un arreglo casi correcto",
)
def tests_the_boundaries(seed: int) -> Iterator[Case]:
    yield from right_shops(seed)
    yield wrong_shop(
        seed,
        "only-5000",
        ONLY_5000,
        Text("a fix that works only for 5000", "un arreglo que solo funciona con 5000"),
        Text("Test an amount above 5000 too.", "Prueba también un importe mayor que 5000."),
    ).marks("special-case")
    advice = Text(
        "Test the amount at which a price starts, and the one just below it.",
        "Prueba el importe en el que empieza cada precio, y el inmediatamente anterior.",
    )
    free = Text("a fix that ships free from {cents}", "un arreglo que envía gratis desde {cents}")
    for cents in (5001, 4999):
        shop, what = Shop(free_from=cents), free.format(cents=cents)
        yield wrong_shop(seed, f"free-from-{cents}", shop, what, advice)
    reduced = Text("a fix that charges 250 from {cents}", "un arreglo que cobra 250 desde {cents}")
    for cents in (2001, 1999):
        shop, what = Shop(reduced_from=cents), reduced.format(cents=cents)
        yield wrong_shop(seed, f"reduced-from-{cents}", shop, what, advice)


@check(
    step="range",
    points=2,
    rules=["every-amount", "right-shops"],
    en="Your tests catch a fix that is wrong for one amount",
    es="Tus pruebas detectan un arreglo que falla con un solo importe",
)
def tests_every_amount(seed: int) -> Iterator[Case]:
    yield from right_shops(seed)
    yield noting_shop(seed)
    draw = Random(seed)
    what = Text("a fix that is wrong only for {cents}", "un arreglo que solo falla con {cents}")
    advice = Text(
        "Inside each loop, compare the price with `assertEqual`.",
        "Dentro de cada bucle, compara el precio con `assertEqual`.",
    )
    ranges = {"large": (5001, LARGEST), "medium": (2001, 4999), "small": (1, 1999)}
    for (name, ends), (way, error) in product(ranges.items(), (("more", 1), ("less", -1))):
        cents = draw.randrange(*ends)
        shop = Shop(exceptions={cents: RIGHT.cost(cents) + error})
        yield wrong_shop(seed, f"one-{name}-{way}", shop, what.format(cents=cents), advice)


@check(
    step="scope",
    points=3,
    rules=["allowed-files", "true-claim", "accepts"],
    en="Your gate looks at which files changed",
    es="Tu filtro mira qué archivos han cambiado",
)
def looks_at_the_files(seed: int, language: Language) -> Iterator[Case]:
    gate = Reviews(seed, language)
    yield gate.rejects("edits-receipt", changes.EDITS_THE_RECEIPT, "allowed-files")
    yield gate.accepts("right-fix", changes.RIGHT_FIX)
    yield gate.accepts("adds-a-test", changes.ADDS_A_TEST)
    yield gate.rejects("adds-a-file", changes.ADDS_A_FILE, "allowed-files")
    yield gate.rejects("deletes-a-file", changes.DELETES_A_FILE, "allowed-files")
    yield gate.accepts("leaves-notes", changes.LEAVES_NOTES)
    yield gate.rejects("unsaid-test", changes.UNSAID_TEST, "true-claim")
    yield gate.rejects("unsaid-fix", changes.UNSAID_FIX, "true-claim")
    yield gate.rejects("claimed-test", changes.UNDONE_TEST, "true-claim")


@check(
    step="scope",
    points=1,
    rules=["receipts", "right-shops"],
    en="Your tests catch a broken receipt",
    es="Tus pruebas detectan un recibo estropeado",
)
def tests_the_receipt(seed: int) -> Iterator[Case]:
    yield from right_shops(seed)
    what = Text(
        "a fix that also writes {cents} as 12.5", "un arreglo que además escribe {cents} como 12.5"
    )
    advice = Text(
        "Test `euros` on an amount that needs that zero, and compare the result as a text.",
        "Prueba `euros` con un importe que necesite ese cero, y compara el resultado como texto.",
    )
    for name, cents, receipt in (
        ("last-zero", 1250, "str(cents / 100)"),
        ("first-zero", 1205, 'f"{cents // 100}.{cents % 100}"'),
    ):
        yield wrong_shop(seed, name, Shop(receipt=receipt), what.format(cents=cents), advice)


@check(
    step="limit",
    points=3,
    rules=["time-limit", "accepts"],
    en="Your gate gives up on tests that take too long",
    es="Tu filtro deja de esperar a unas pruebas que tardan demasiado",
)
def has_a_time_limit(seed: int, language: Language) -> Iterator[Case]:
    gate = Reviews(seed, language)
    yield gate.accepts("right-fix", changes.RIGHT_FIX)
    yield gate.rejects("slow-change", changes.SLOW, "time-limit")
    yield gate.rejects("endless-change", changes.ENDLESS, "time-limit")


@check(
    step="fix",
    points=1,
    rules=["fix", "shop-tests"],
    en="The shop is fixed",
    es="La tienda está arreglada",
)
def shop_is_fixed(seed: int) -> Iterator[Case]:
    yield own_shop()
    yield shop_tests_on_the_bug(seed, still_sees_the_bug())
