"""The slips of a teacher who writes in Spanish: each gets one true message, at its place."""

import re

import pytest

from stoplab.bundle import template_files
from stoplab_ai.text import Language
from stoplab_grader.course.reading import read_module
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.verify.stages import stages
from stoplab_grader.verify.verification import verify

TEMPLATE = {name: data.decode() for name, data in template_files([Language.ES]).items()}
TOML, CHECKS, SOLUTION = "module.toml", "checks.py", "solution/agent.py"
LESSON, HINTS, MISTAKES = "lesson.es.md", "hints.es.md", "mistakes.toml"
RAW = r"Error\b|Traceback|en inglés|\b(?:the|is|not|should)\b"


def edited(*edits):
    files = dict(TEMPLATE)
    for name, old, new in edits:
        assert old in files[name]
        files[name] = files[name].replace(old, new, 1)
    return files


def verified(folder, files, *, runs_programs=False):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True, parents=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    reading = read_module(folder)
    proofs = stages(reading.module)[: None if runs_programs else 2]
    return verify(reading, proofs, ProcessSandbox(), 1, 1).relative_to(folder)


def shown(result):
    return [f"{fault.place} {fault.text.es}" for fault in result.faults]


@pytest.mark.parametrize(
    ("file", "old", "new", "line", "words"),
    [
        (TOML, "title.es", "titulo.es", 12, "¿Querías decir `title`?"),
        (TOML, "title.es", "título", 12, "lleva tilde"),
        (TOML, "title.es", "# title.es", None, 'Falta `title`. Añádelo: title = "…"'),
        (TOML, "title.es = ", 'title.es = "" # ', 12, "está vacío"),
        (TOML, "minutes = 10", 'minutes = "diez"', 4, "un número entero"),
        (TOML, "minutes = 10", "minutes: 10", 4, "clave = valor"),
        (TOML, "format = 2", "format = 3", 2, "Escribe format = 2"),
        (TOML, '"Cuando', "“Cuando", 12, "comillas tipográficas"),
        (TOML, 'nada"', "nada", 12, "nunca termina"),
        (TOML, '"llamada", ', '"llamada" ', 8, "falta una coma"),
        (TOML, '"llamada", "', '"llamada, ', 8, "sus propias comillas"),
        (TOML, 'given = ["llamada"]', 'given = "llamada"', 9, "entre corchetes"),
        (TOML, 'given = ["llamada"]', 'given = ["llamda"]', 9, "¿Querías decir `llamada`?"),
        (TOML, "goal.es", "[gauges]\ngoal.es", 14, "ha quedado dentro de `gauges`"),
        (CHECKS, 'es="Tu', '# es="Tu', 17, 'no tiene título. Añade esto dentro de @check(…): es="'),
        (CHECKS, 'es="Tu', 'titulo="Tu', 17, "¿Querías decir `title`?"),
        (CHECKS, "points=4", 'points="4"', 28, "points=2"),
        (CHECKS, "points=4,", "points=4", 30, "pon una coma"),
        (CHECKS, 'step="silencio"', 'step="silenco"', 28, "¿Querías decir `silencio`?"),
        (CHECKS, 'step="silencio"', 'step="llamada"', None, "`silencio` no tiene ninguna"),
        (CHECKS, "def silencio", "def llama_al_modelo", 34, "solo cuenta esta"),
        (CHECKS, "seed: int, language: Language", "", 17, "(seed, language):"),
        (CHECKS, "yield CaseBuilder", "CaseBuilder", 17, "con `yield`"),
        (CHECKS, "yield casos", "casos", 38, "no se usa nunca"),
        (CHECKS, '"  \\n"])', '" "])\n    return casos.case("otro")', 41, "no se usa nunca"),
        (CHECKS, "calls_the_model(),", 'print("a"),', 25, "con s"),
        (CHECKS, '"Hola"', "“Hola”", 25, "comilla tipográfica"),
        (CHECKS, '"saludo", ', "", 25, "empieza por su id"),
        (CHECKS, "calls_the_model(),", "calls_the_model,", 25, "con sus paréntesis"),
        (CHECKS, "calls_the_model(),", 'prints("a"), holds,', 25, "import holds, prints"),
        (CHECKS, 'replies=["H', 'replys=["H', 25, "¿Querías decir `replies`?"),
        (CHECKS, "    ends_with,", "    end_with,", 6, "¿Querías decir `ends_with`?"),
        (CHECKS, "yield casos", "yield caso", 38, "¿Querías decir `casos`?"),
        (CHECKS, "Outcome.DONE", "Outcome.TERMINADO", 38, "DONE, STUCK, BUDGET"),
        (CHECKS, "Outcome.DONE", '"terminado"', 38, "Outcome.DONE (terminado)"),
        (CHECKS, "Outcome.DONE, 1", "Outcome.DONE", 38, "le falta: steps"),
        (CHECKS, "str(numero)", "numero", 38, "usa str()"),
        (CHECKS, '"result-line"]', '"resultline"]', 28, "¿Querías decir `result-line`?"),
        (SOLUTION, "STEP silencio", "STEP 2", 25, "usa uno de estos: llamada, silencio"),
        (SOLUTION, "# END", "#", 19, "le falta su END"),
        (SOLUTION, "# END", "# FIN", 23, "exactamente así: # END"),
        (SOLUTION, "# STEP silencio", "#Paso silencio", 25, "exactamente así: # STEP silencio"),
        (SOLUTION, "import json", "# END", 1, "fuera de todo paso"),
        (LESSON, "## Detecta", "### Detecta", 17, "no cuenta como encabezado"),
        (LESSON, "<!-- silencio -->", "<!-- silencios -->", 17, "corrige su id"),
        (LESSON, "print(respuesta)\n```", "print(respuesta)", 7, "no está cerrado"),
        (LESSON, "solo-espacios", "solo-año", 27, "sin tildes ni ñ"),
        (LESSON, "*atascado", "atascado", 27, "una opción correcta"),
        (LESSON, "Luego", "![Un gato](gato.png)", 31, "no puede mostrar imágenes"),
        (LESSON, "<!-- rules", "<!-- reglas", 43, "no se traduce"),
        (LESSON, "<!-- rules -->", "", None, "Todas las reglas <!-- rules -->"),
        (LESSON, "- Llama al", "- Hazlo. Llama al", 45, "esta no tiene id"),
        (HINTS, "Copia las dos líneas de la lección y guarda el archivo.", "", 1, "ninguna pista"),
        ("teacher.es.md", "`silencio`", "`silenzio`", 10, "¿Querías decir `silencio`?"),
        (MISTAKES, "[[mistakes]]", "[[mistake]]", 5, "¿Querías decir `mistakes`?"),
        (MISTAKES, "message.es", "# message.es", 5, "Falta `message`"),
        (MISTAKES, "{ nada", "{ vacio", 6, "Ningún caso tiene el id `vacio`"),
        (MISTAKES, '"done 1"', '"done (1"', 7, "no es una expresión regular"),
        (MISTAKES, 'old = "respuesta.strip()"', 'old = "respuesta"', 6, "4 veces"),
        (MISTAKES, 'old = "respuesta.strip()"', 'old = "reply"', 6, "no contiene este `old`"),
    ],
)
def test_a_slip_in_a_file_is_one_fault(tmp_path, file, old, new, line, words):
    (fault,) = verified(tmp_path, edited((file, old, new))).faults
    assert (str(fault.file), fault.line) == (file, line)
    assert words in fault.text.es


@pytest.mark.parametrize(
    ("file", "old", "new", "line", "words"),
    [
        (SOLUTION, "print(respuesta)", "print(respuesta", 21, "nunca se cierra"),
        (SOLUTION, "{resultado}", "{resultao}", 27, "`resultao` no está definido"),
        (SOLUTION, "BEFORE # Paso 1", "BEFORE Paso 1", 22, "conviértelo en comentario"),
        (SOLUTION, "tras 1", "tras 2", 25, "Se esperaba: Resultado: terminado tras 1 paso"),
        (SOLUTION, '"role": "user"', '"role": "usuario"', 15, "role"),
        (MISTAKES, '"True"', '"respuesta.strip( )"', 6, "no pierde puntos"),
    ],
)
def test_a_slip_that_shows_in_a_run_is_one_fault(tmp_path, file, old, new, line, words):
    (fault,) = verified(tmp_path, edited((file, old, new)), runs_programs=True).faults
    assert (str(fault.file), fault.line) == (file, line)
    assert words in fault.text.es


def test_a_solution_that_drops_the_conversation_is_told_so(tmp_path):
    files = edited(
        (SOLUTION, "print(respuesta)", 'respuesta = preguntar("Otro.")'),
        (CHECKS, "replies=[str(numero)]", 'replies=["", str(numero)]'),
    )
    (fault,) = shown(verified(tmp_path, files, runs_programs=True))
    assert "recibe siempre la primera de `replies`" in fault


@pytest.mark.parametrize("words", ["(p. ej. Qwen)", "(e.g. `gpt`)", "aprox. una vez"])
def test_an_abbreviation_does_not_end_a_rule(tmp_path, words):
    files = edited((LESSON, "Llama al modelo.", f"Llama al modelo {words}."))
    assert shown(verified(tmp_path, files)) == []


def test_one_run_shows_the_slips_of_every_file_and_still_runs_the_solution(tmp_path):
    files = edited(
        (TOML, "minutes = 10", "minutes = diez"),
        (TOML, "title.es", "titulo.es"),
        (CHECKS, 'es="Tu', '# es="Tu'),
        (CHECKS, 'es="Una', '# es="Una'),
        (LESSON, "*atascado", "atascado"),
        (LESSON, "- Llama al", "- Hazlo. Llama al"),
        (HINTS, "<!-- silencio -->", ""),
        (MISTAKES, "message.es", "mensaje.es"),
        (SOLUTION, "tras 1", "tras 2"),
    )
    result = verified(tmp_path, files, runs_programs=True)
    assert [fault.place for fault in result.faults] == [
        *("checks.py:17", "checks.py:28", HINTS, "lesson.es.md:27", "lesson.es.md:45"),
        *("mistakes.toml:8", "module.toml:4", "module.toml:12", "solution/agent.py:25"),
    ]
    assert "vuelve a verificar" in result.summary.es


def test_files_from_windows_are_read_and_only_a_wrong_encoding_is_a_fault(tmp_path):
    files = {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in TEMPLATE.items()}
    assert shown(verified(tmp_path, files)) == []
    files[CHECKS] = TEMPLATE[CHECKS].encode("cp1252")
    files[LESSON] = TEMPLATE[LESSON].encode("cp1252")
    files[TOML] = TEMPLATE[TOML].encode("utf-16")
    found = shown(verified(tmp_path, files))
    assert [each.split()[0] for each in found] == ["checks.py:1", "lesson.es.md:8", "module.toml:1"]
    assert all("UTF-8" in each for each in found)


@pytest.mark.parametrize(
    ("name", "other"),
    [
        (LESSON, "lesson.md"),
        (TOML, "module.toml.txt"),
        (SOLUTION, "agent.py"),
        (MISTAKES, "mistake.toml"),
    ],
)
def test_a_misnamed_file_is_pointed_out(tmp_path, name, other):
    files = dict(TEMPLATE)
    files[other] = files.pop(name)
    (fault,) = shown(verified(tmp_path, files))
    assert (other in fault, f" a {name}." in fault) == (True, True)


def test_a_half_translated_module_is_told_what_it_lacks(tmp_path):
    (fault,) = shown(verified(tmp_path, TEMPLATE | {"hints.en.md": TEMPLATE[HINTS]}))
    assert "tiene hints.en.md, pero no lesson.en.md, teacher.en.md" in fault


@pytest.mark.slow
@pytest.mark.parametrize("name", [TOML, CHECKS, LESSON, HINTS, MISTAKES])
def test_no_deleted_line_or_file_brings_out_a_raw_error_or_english(tmp_path, name):
    others, lines = {k: v for k, v in TEMPLATE.items() if k != name}, TEMPLATE[name].split("\n")
    found = shown(verified(tmp_path, others))
    for index in (index for index, line in enumerate(lines) if line):
        text = "\n".join(lines[:index] + lines[index + 1 :])
        found += shown(verified(tmp_path, others | {name: text}))
    assert found
    assert [each for each in found if re.search(RAW, each)] == []
