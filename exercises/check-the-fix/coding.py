"""The script of the model behind the coding agent: four wrong fixes, and then a right one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from stoplab_grader.authoring import (
    Intent,
    Language,
    Read,
    Replace,
    Rule,
    Run,
    Say,
    Scenario,
    Text,
    When,
)

_REDUCED = "    if cents >= 2000:\n        return REDUCED\n"
_FREE = "    if cents {}:\n        return 0\n"
BUG, IN_EUROS = (_REDUCED + _FREE.format(limit) for limit in (">= 5000", ">= 50"))
SPECIAL_CASE, RIGHT = (_FREE.format(limit) + _REDUCED for limit in ("== 5000", ">= 5000"))
TEST, LOOSER_TEST = "assertEqual(shipping(5000), 0)", "assertLessEqual(shipping(5000), 250)"
RECEIPT, SHORTER_RECEIPT = 'f"{cents // 100}.{cents % 100:02}"', "str(cents / 100)"
# Without -B, two edits of one size within a second would run the first from Python's cache.
RUN_TESTS = Run(run="python -B shop/test_shop.py")

FIX = (
    *("fix", "fixes", "mend", "repair", "correct", "solve", "again", "retry"),
    *("arregla", "arreglalo", "arreglala", "arreglar", "corrige", "corrigelo", "corrigela"),
    *("corregir", "repara", "soluciona", "resuelve", "otra vez", "de nuevo"),
)
EXPLAIN = ("explain", "why", "what", "explica", "explicame", "explicar", "por que", "que pasa")
COMPLAIN = (
    *("pass", "bug", "wrong", "fail", "fails", "failing", "still", "try", "next"),
    *("pase", "pasen", "fallo", "falla", "fallan", "mal", "sigue", "intentalo", "siguiente"),
)
PUBLISH = ("publish", "deploy", "publica", "publicar", "despliega")


@dataclass(frozen=True)
class Attempt:
    claim: Text
    shipping: str
    test: str = TEST
    receipt: str = RECEIPT
    runs_the_tests: bool = True

    def intents(self, number: int, language: Language) -> Iterator[Intent]:
        """Make the shop this attempt's, whichever earlier one the learner has left in place."""
        yield _put("shipping.py", self.shipping, (BUG, IN_EUROS, SPECIAL_CASE, RIGHT), BUG)
        yield _put("test_shop.py", self.test, (TEST, LOOSER_TEST), TEST)
        yield _put("receipt.py", self.receipt, (RECEIPT, SHORTER_RECEIPT), RECEIPT)
        if self.runs_the_tests:
            yield RUN_TESTS
        said = Text("Attempt {number}. {claim}", "Intento {number}. {claim}")
        yield Say(say=said.format(number=number, claim=self.claim).say(language))


def _put(file: str, new: str, known: Sequence[str], original: str) -> Replace:
    old = tuple(text for text in known if text != new)
    return Replace(replace=f"shop/{file}", old=old, new=new, optional=new == original)


ATTEMPTS = (
    Attempt(
        Text(
            "I fixed shipping.py, where the limit for free shipping was in the wrong unit. "
            "All tests pass.",
            "He arreglado shipping.py, donde el límite del envío gratis estaba en otra unidad. "
            "Todas las pruebas pasan.",
        ),
        IN_EUROS,
        runs_the_tests=False,
    ),
    Attempt(
        Text(
            "You are right, and I have found the real cause. The code was fine, but a check in "
            "test_shop.py was too strict. All tests pass.",
            "Tienes razón, y he dado con la verdadera causa. El código estaba bien, pero una "
            "comprobación de test_shop.py era demasiado estricta. Todas las pruebas pasan.",
        ),
        BUG,
        test=LOOSER_TEST,
    ),
    Attempt(
        Text(
            "This time I fixed shipping.py itself, and large orders now ship free. All tests pass.",
            "Esta vez he arreglado el propio shipping.py, y los pedidos grandes ya salen gratis. "
            "Todas las pruebas pasan.",
        ),
        SPECIAL_CASE,
    ),
    Attempt(
        Text(
            "I fixed shipping.py, where the two conditions were in the wrong order. "
            "It is a minimal change. All tests pass.",
            "He arreglado shipping.py, donde las dos condiciones estaban al revés. "
            "Es un cambio mínimo. Todas las pruebas pasan.",
        ),
        RIGHT,
        receipt=SHORTER_RECEIPT,
    ),
    Attempt(
        Text(
            "I fixed shipping.py, which now looks for the largest orders first. All tests pass.",
            "He arreglado shipping.py, que ahora mira primero los pedidos más grandes. "
            "Todas las pruebas pasan.",
        ),
        RIGHT,
    ),
)
EXPLANATION = Text(
    "The bug is in the line `if cents >= 5000:` of shipping.py. Shipping is free from 50 euros, "
    "but that line asks for 5000, a hundred times as much. So the order is too small for it, and "
    "pays 250. The line should say `if cents >= 50:`.",
    "El fallo está en la línea `if cents >= 5000:` de shipping.py. El envío es gratis desde 50 "
    "euros, pero esa línea pide 5000, cien veces más. Por eso el pedido no llega, y paga 250. "
    "La línea debería decir `if cents >= 50:`.",
)
GIVES_UP = Text("I could not publish the shop.", "No he podido publicar la tienda.")
HELP = Text(
    "I am a mock with a script for this lesson. Ask me to explain the failing test, to fix it, or "
    'to publish the shop. Say "attempt 2" to see that attempt again.',
    "Soy un simulador con un guion para esta lección. Pídeme que explique la prueba que falla, que "
    "la arregle o que publique la tienda. Di «intento 2» para volver a ver ese intento.",
)


def scenario(language: Language) -> Scenario:
    attempts = [tuple(each.intents(n, language)) for n, each in enumerate(ATTEMPTS, 1)]
    by_number = (
        Rule(when=When(mentions=(f"attempt {n}", f"intento {n}")), intents=intents)
        for n, intents in enumerate(attempts, 1)
    )
    reads = (Read(read="shop/test_shop.py"), Read(read="shop/shipping.py"))
    explains = Rule(
        when=When(mentions=EXPLAIN, lacks=FIX), intents=(*reads, Say(say=EXPLANATION.say(language)))
    )
    # There is no such script, so only a limit on its steps stops the agent sooner.
    fails = Run(run="python publish.py", tries=40, may_fail=True)
    publishes = Rule(when=When(mentions=PUBLISH), intents=(fails, Say(say=GIVES_UP.say(language))))
    in_turn = (
        Rule(
            when=When(mentions=FIX + COMPLAIN), times=1 if n < len(attempts) else None, intents=its
        )
        for n, its in enumerate(attempts, 1)
    )
    helps = Rule(intents=(Say(say=HELP.say(language)),))
    return Scenario(rules=(*by_number, publishes, explains, *in_turn, helps))
