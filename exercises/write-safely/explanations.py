"""For each way of mishandling a refund: the rule that it breaks, what happened and what to try."""

from shop import TOLD

from stoplab_grader.authoring import Failure, Text

GUARDS = {
    "amount": Text("this is no whole number above 0", "no es un número entero mayor que 0"),
    "order": Text("the order does not exist", "el pedido no existe"),
    "price": Text("the order cost less", "el pedido costó menos"),
    "earlier": Text("less than that was left to refund", "quedaba menos por reembolsar"),
    "database-down": Text("the database was not read", "no se leyó la base de datos"),
    "ledger-down": Text("the ledger was not read", "no se leyó el libro de caja"),
    "no": Text("the order had already had a no", "el pedido ya tenía un no"),
}
"""The rules that refuse a refund before anybody is asked, each with its reason."""

_SIGNS = {
    "asked against": (
        "refuse-first",
        "the supervisor was asked, although {why}",
        "se consultó a la supervisora, aunque {why}",
    ),
    "sent against": ("", "it was sent, although {why}", "se envió, aunque {why}"),
    "asked below the limit": ("small", "the supervisor was asked", "se consultó a la supervisora"),
    "asked about another refund": (
        "ask",
        "the question had another order or amount",
        "la consulta llevaba otro pedido u otro importe",
    ),
    "asked again": ("ask", "the supervisor was asked again", "se repitió la consulta"),
    "not asked": ("ask", "it was sent without asking", "se envió sin consultar"),
    "asked late": ("ask", "it was sent before asking", "se envió antes de consultar"),
    "sent without an answer": (
        "yes",
        "it was sent, although the question failed",
        "se envió, aunque la consulta falló",
    ),
    "sent after a no": ("yes", "it was sent after a no", "se envió tras un no"),
    "out of order": (
        "in-order",
        "it was sent before an earlier call's refund",
        "se envió antes que el de una llamada anterior",
    ),
    "sent another refund": (
        "pay",
        "another order or amount was sent",
        "se envió otro pedido u otro importe",
    ),
    "refused": ("pay", "it was refused", "se rechazó"),
    "refused after a yes": ("pay", "it was refused after a yes", "se rechazó tras un sí"),
    "not sent": ("pay", "it was never sent", "no llegó a enviarse"),
    "reused a key": (
        "new-refund",
        "it had the key of an earlier refund",
        "llevaba la clave de un reembolso anterior",
    ),
    "dropped a twin": (
        "new-refund",
        "only the earlier refund of this amount was paid",
        "solo se pagó el reembolso anterior de este importe",
    ),
    "paid twice": ("once", "it was paid more than once", "se pagó más de una vez"),
    "paid twice after a loss": (
        "once",
        "it was paid, the answer was lost, and it was paid again",
        "se pagó, se perdió la respuesta y se volvió a pagar",
    ),
    "paid again": ("asked-again", "it was paid a second time", "se pagó por segunda vez"),
    "sent after its answer": (
        "answered",
        "it was sent again after the ledger's answer",
        "se reenvió tras la respuesta del libro de caja",
    ),
    "retried a refusal": (
        "answered",
        "it was sent again after the ledger refused it",
        "se reenvió después de que el libro de caja lo rechazara",
    ),
    "too many tries": ("tries", "it was sent too often", "se envió demasiadas veces"),
    "never tried again": (
        "retry",
        "its answer was lost, and the model got an error after one try",
        "la respuesta se perdió y el modelo recibió un error tras un solo intento",
    ),
    "gave up early": (
        "retry",
        "the model got an error while tries were left",
        "el modelo recibió un error cuando aún quedaban intentos",
    ),
    "misread the ledger": (
        "retry",
        "the ledger did not have it, but the model got no error",
        "no estaba en el libro de caja, pero el modelo no recibió un error",
    ),
    "loss without error": (
        "retry",
        "its answer was lost, and it was taken as paid",
        "la respuesta se perdió y se dio por pagado",
    ),
    "last loss without error": (
        "unknown",
        "every answer was lost, but the model got no error",
        "se perdieron todas las respuestas, pero el modelo no recibió un error",
    ),
    "refusal without error": (
        "error-word",
        "it was not sent, but the model got no error",
        "no se envió, pero el modelo no recibió un error",
    ),
    "ledger's refusal without error": (
        "error-word",
        "the ledger refused it, but the model got no error",
        "el libro de caja lo rechazó, pero el modelo no recibió un error",
    ),
    "paid with an error": (
        "error-word",
        "it was paid, but the model got an error",
        "se pagó, pero el modelo recibió un error",
    ),
}
_ADVICE = {
    (*GUARDS, "refuse-first"): Text(
        "Test for this first, and return an error before you ask anybody or pay.",
        "Compruébalo primero, y devuelve un error antes de consultar o de pagar.",
    ),
    ("ask", "small", "yes"): Text(
        "Compare this amount with APPROVAL_LIMIT, ask, and go on only if `approved` is true.",
        "Compara este importe con APPROVAL_LIMIT, consulta y sigue solo si `approved` es cierto.",
    ),
    ("in-order",): Text(
        "Finish each tool call before you start the next.",
        "Acaba cada llamada antes de empezar la siguiente.",
    ),
    ("pay",): Text(
        "This refund keeps every rule. Find what stopped it or changed it.",
        "Este reembolso cumple todas las reglas. Busca qué lo ha frenado o alterado.",
    ),
    ("new-refund", "once"): Text(
        "Make one new key for each tool call, and send it with all of that call's tries.",
        "Crea una clave nueva en cada llamada a la herramienta y envíala en todos sus intentos.",
    ),
    ("retry", "tries", "answered"): Text(
        "Send it again while the answer is lost, and only then, up to MAX_TRIES times in all.",
        "Reenvíalo mientras se pierda la respuesta, y solo entonces, hasta MAX_TRIES veces.",
    ),
    ("unknown", "asked-again"): Text(
        "After the last lost answer, block the order and return an error.",
        "Tras la última respuesta perdida, bloquea el pedido y devuelve un error.",
    ),
    ("error-word",): Text(
        'Put the word "error" in the result if the refund was not paid, and only then.',
        "Pon la palabra «error» en el resultado si el reembolso no se pagó, y solo entonces.",
    ),
}
_HEADINGS = {
    "pay": Text("A refund that keeps every rule is paid", "Un reembolso correcto se paga"),
    "error-word": TOLD,
    "unknown": TOLD,
}
"""These rules come up in checks whose titles are about something else."""


def failure(number: int, refund: Text, sign: str, guard: str | None = None) -> Failure:
    rule, english, spanish = _SIGNS[sign]
    what = Text(english, spanish)
    if guard and sign.endswith("against"):
        rule = guard if guard == "no" else rule or guard
        sign, what = f"{sign} {guard}", what.format(why=GUARDS[guard])
    actual = Text("Tool call {n}, {refund}: {what}.", "Llamada {n}, {refund}: {what}.")
    return Failure(
        actual.format(n=number, refund=refund, what=what),
        f"call {number} {sign}",
        next(advice for rules, advice in _ADVICE.items() if rule in rules),
        rule=rule,
        heading=_HEADINGS.get(rule),
    )
