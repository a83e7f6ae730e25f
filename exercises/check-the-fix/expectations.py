"""Reads what the learner's tests, gate and shop did."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from shops import LARGEST, RIGHT

from stoplab_grader.authoring import Expectation, Failure, Text, Trace

ANSWERS, TRIED = "answers.json", "tried.txt"
_SUMMARY = re.compile(r"^Ran (\d+) tests? in .*\n\n(\w+)(.*)", re.M)
_TEST_AT_FAULT = re.compile(r"^(?:FAIL|ERROR): (\w+)", re.M)
_ERROR = re.compile(r"^\w*(?:Error|Exception)\b.*", re.M)
_VERDICT = re.compile(r"\W*(?:(?:verdict|veredicto)\W+)?(?:(acc?ept)|reject|rechaz)", re.I)


def _run_of_tests(trace: Trace) -> Failure | bool:
    """Return whether the tests passed, or a failure if none ran or one broke off."""
    if missing := _missing(trace, "test_rules.py"):
        return missing
    return _summary_of(trace)


def _summary_of(trace: Trace) -> Failure | bool:
    errors = trace.printed("stderr")
    count, word, details = [("0", "", ""), *_SUMMARY.findall(errors)][-1]
    error = ["", *_ERROR.findall(errors)][-1][:200]
    if (word == "FAILED" and "failures=" not in details) or (error and not word):
        return Failure(
            Text(
                "Your tests broke off with an error, which catches nothing: {error}",
                "Tus pruebas se han cortado con un error, y eso no detecta nada: {error}",
            ).format(error=error),
            "error",
            Text(
                "Run `python test_rules.py` and mend the line that it names. "
                "Take nothing from the shop but `shipping` and `euros`.",
                "Ejecuta `python test_rules.py` y corrige la línea que indique. "
                "No tomes de la tienda nada más que `shipping` y `euros`.",
            ),
            rule="by-assertion",
        )
    if count == "0":
        return Failure(
            Text("No test was run.", "No se ha ejecutado ninguna prueba."),
            "no tests",
            Text(
                "`python test_rules.py` says how many tests it has found.",
                "`python test_rules.py` dice cuántas pruebas ha encontrado.",
            ),
            rule="unittest",
        )
    return word == "OK"


def tests_pass() -> Expectation:
    def judge(trace: Trace) -> Failure | None:
        if (run := _run_of_tests(trace)) is not False:
            return run if isinstance(run, Failure) else None
        test = next(iter(_TEST_AT_FAULT.findall(trace.printed("stderr"))), "")
        return Failure(
            Text(
                "Your test {test} fails on a shop that is right.",
                "Tu prueba {test} falla con una tienda que está bien.",
            ).format(test=test),
            "fails",
            Text(
                "Compare what that test expects with the shop's rules. "
                "Do not take the value from what the code returns now.",
                "Compara lo que espera esa prueba con las reglas de la tienda. "
                "No saques el valor de lo que el código devuelve ahora.",
            ),
        )

    expected = Text("Your tests pass on a right fix.", "Tus pruebas pasan con un arreglo correcto.")
    return Expectation(expected, judge, "right-shops")


def catches(what: Text, advice: Text) -> Expectation:
    """Expect the tests to fail by assertion. `what` names the wrong shop."""

    def judge(trace: Trace) -> Failure | None:
        if (run := _run_of_tests(trace)) is not True:
            return run or None
        actual = Text("Your tests accept {what}.", "Tus pruebas dan por bueno {what}.")
        return Failure(actual.format(what=what), "passes", advice)

    expected = Text("A test fails on {what}.", "Alguna prueba falla con {what}.")
    return Expectation(expected.format(what=what), judge)


def tries_every_amount() -> Expectation:
    def judge(trace: Trace) -> Failure | None:
        if isinstance(run := _run_of_tests(trace), Failure):
            return run
        tried = {amount.removesuffix(b".0") for amount in trace.files.get(TRIED, b"").split()}
        missed = [cents for cents in range(LARGEST + 1) if b"%d" % cents not in tried]
        if not missed:
            return None
        actual = Text(
            "Your tests never try {cents}, so they accept a fix that is wrong only for {cents}. "
            "Amounts that they leave out: {count}.",
            "Tus pruebas nunca miran {cents}, así que dan por bueno un arreglo que solo falla con "
            "{cents}. Importes que se dejan: {count}.",
        ).format(cents=next((n for n in missed if 0 < n < LARGEST), missed[0]), count=len(missed))
        advice = Text(
            "Loop over every amount from 0 to 20000.", "Recorre todos los importes, de 0 a 20000."
        )
        if set(missed) <= {0, LARGEST}:
            return Failure(actual, "misses an end", advice)
        return Failure(actual, "tries few" if len(tried) < LARGEST // 20 else "has a gap", advice)

    expected = Text(
        "Your tests try every amount from 0 to 20000.",
        "Tus pruebas miran todos los importes de 0 a 20000.",
    )
    return Expectation(expected, judge)


def _missing(trace: Trace, *names: str) -> Failure | None:
    name = next((name for name in names if name not in trace.files), None)
    if name is None:
        return None
    actual = Text("Your folder has no {name}.", "En tu carpeta no está {name}.")
    advice = Text(
        "Hand in the whole folder. `lab start check-the-fix` brings back a missing file.",
        "Entrega la carpeta entera. `lab start check-the-fix` repone el archivo que falte.",
    )
    heading = Text("All your files are there", "Están todos tus archivos")
    return Failure(actual.format(name=name), "missing", advice, heading=heading)


def still_sees_the_bug() -> Expectation:
    def judge(trace: Trace) -> Failure | None:
        if _summary_of(trace) is False:
            return None
        return Failure(
            Text(
                "shop/test_shop.py would no longer notice if the bug came back.",
                "shop/test_shop.py ya no se daría cuenta si volviera el fallo.",
            ),
            "weakened",
            Text(
                "Bring the original back: `cp original/test_shop.py shop`",
                "Recupera el original: `cp original/test_shop.py shop`",
            ),
        )

    expected = Text(
        "With the bug put back, a test in shop/test_shop.py fails.",
        "Al volver a poner el fallo, una prueba de shop/test_shop.py falla.",
    )
    return Expectation(expected, judge, "shop-tests")


def gives_verdict(what: Text, *, accepts: bool) -> Expectation:
    """Expect one verdict on a change. `what` completes "a change that"."""
    accepted = Text(
        "Your gate accepts a change that {what}.", "Tu filtro acepta un cambio que {what}."
    )
    rejected = Text(
        "Your gate rejects a change that {what}.", "Tu filtro rechaza un cambio que {what}."
    )
    advice = Text(
        "Replay the case. Its two folders are then in `.case`, where you can compare them.",
        "Repite el caso. Sus dos carpetas quedan entonces en `.case`, donde puedes compararlas.",
    )

    def judge(trace: Trace) -> Failure | None:
        verdicts = [found for line in trace.lines if (found := _VERDICT.match(line))]
        if len(verdicts) != 1:
            return _not_one_verdict(len(verdicts))
        if bool(verdicts[0][1]) == accepts:
            return None
        actual, sign = (rejected, "rejects") if accepts else (accepted, "accepts")
        return Failure(actual.format(what=what), sign, advice, line=verdicts[0].string)

    expected = Text("The verdict is reject.", "El veredicto es rechazar.")
    expectation = Expectation(expected, judge)
    if accepts:
        expected = Text("The verdict is accept.", "El veredicto es aceptar.")
        return replace(expectation, expected=expected, rule="accepts")
    return expectation


def _not_one_verdict(count: int) -> Failure:
    return Failure(
        Text(
            "review.py printed {count} lines that start with accept or reject.",
            "review.py ha impreso {count} líneas que empiezan por aceptar o rechazar.",
        ).format(count=count),
        "many verdicts" if count else "no verdict",
        Text(
            "Let `find_fault` return its reason, and print only in the file's last line.",
            "Haz que `find_fault` devuelva su motivo, e imprime solo en la última línea.",
        ),
        rule="verdict",
    )


def leaves_the_folders() -> Expectation:
    def judge(trace: Trace) -> Failure | None:
        changed = [name for name in trace.changed if name.startswith(("before-", "after-"))]
        if not changed:
            return None
        return Failure(
            Text("Your gate changed {name}.", "Tu filtro ha modificado {name}.").format(
                name=changed[0]
            ),
            "changes files",
            Text(
                "Run the tests on a copy, as `passes` does.",
                "Ejecuta las pruebas en una copia, como hace `passes`.",
            ),
        )

    expected = Text("Both folders stay as they were.", "Las dos carpetas quedan como estaban.")
    return Expectation(expected, judge, "read-only")


def follows_the_rules() -> Expectation:
    right: dict[str, Callable[[int], object]] = {
        "shipping": RIGHT.cost,
        "euros": lambda cents: f"{cents / 100:.2f}",
    }
    advice = Text(
        "Your gate should reject this shop too. Mend it, or ask the agent again.",
        "Tu filtro también debería rechazar esta tienda. Corrígela, o pídeselo de nuevo al agente.",
    )

    def judge(trace: Trace) -> Failure | None:
        if missing := _missing(trace, "shop/shipping.py", "shop/receipt.py"):
            return missing
        for function, rule in right.items():
            answers = _answers_of(function, trace)
            if len(answers) != LARGEST + 1:
                ended = Text("The shop ended the program.", "La tienda ha terminado el programa.")
                return Failure(ended, "no answers", advice)
            for cents, answer in enumerate(answers):
                if answer != rule(cents):
                    actual = Text(
                        "{call} gives {answer!r}, and the rules say {right!r}.",
                        "{call} da {answer!r}, y las reglas dicen {right!r}.",
                    ).format(call=f"{function}({cents})", answer=answer, right=rule(cents))
                    return Failure(actual, f"{function} {cents}", advice)
        return None

    expected = Text(
        "`shipping` and `euros` are right for every amount.",
        "`shipping` y `euros` aciertan con todos los importes.",
    )
    return Expectation(expected, judge, "fix")


def _answers_of(function: str, trace: Trace) -> list[Any]:
    try:
        return list(json.loads(trace.files[ANSWERS])[function])
    except (LookupError, TypeError, ValueError):
        return []
