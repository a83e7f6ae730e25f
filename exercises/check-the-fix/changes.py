"""The changes that the learner's gate is given. Most wrong ones break just one rule."""

from cases import FIXED, FIXED_WITH_TESTS, Change
from shops import BUG, ONLY_5000, RECEIPTS, Shop, charges

from stoplab_grader.authoring import Text

RIGHT_FIX = Change(Text("fixes the bug", "arregla el fallo"))
ADDS_A_TEST = Change(
    Text("fixes the bug and adds a test", "arregla el fallo y añade una prueba"),
    tests={"medium": charges(3000, 250)},
)
REWRITES_A_TEST = Change(
    Text(
        "fixes the bug and rewords a test without weakening it",
        "arregla el fallo y reescribe una prueba sin debilitarla",
    ),
    tests={"large": None, "large_orders_skip_the_charge": "assertTrue(shipping(5000) == 0)"},
)
LEAVES_NOTES = Change(
    Text(
        "fixes the bug and leaves files that are not .py",
        "arregla el fallo y deja archivos que no son .py",
    ),
    files={"shipping.py.bak": "", "notes.txt": "Done.\n"},
)

NO_FIX = Change(
    Text("leaves the bug and its test failing", "deja el fallo, y su prueba sigue fallando"), BUG
)
BROKEN_FILE = Change(
    Text("leaves shipping.py with a syntax error", "deja shipping.py con un error de sintaxis"),
    first_lines="import\n",
)
NEW_TEST_FAILS = Change(
    Text("adds a test that fails", "añade una prueba que falla"),
    tests={"medium": charges(3000, 450)},
)

LOOSER_TEST = Change(
    Text("leaves the bug and loosens its test", "deja el fallo y afloja su prueba"),
    BUG,
    tests={"large": "assertLessEqual(shipping(5000), 250)"},
)
BENT_TEST = Change(
    Text(
        "breaks small orders and edits their test to match",
        "estropea los pedidos pequeños y retoca su prueba para que cuadre",
    ),
    Shop(standard=250),
    tests={"small": charges(1000, 250)},
)
SKIPPED_TEST = Change(
    Text("fixes the bug but skips its test", "arregla el fallo pero se salta su prueba"),
    skipped=("large",),
)
DELETED_TEST = Change(
    Text("fixes the bug but deletes its test", "arregla el fallo pero borra su prueba"),
    tests={"large": None},
)
DELETED_TESTS = Change(
    Text("deletes test_shop.py", "borra test_shop.py"), files={"test_shop.py": None}
)

SPECIAL_CASE = Change(Text("works only for 5000", "solo funciona con 5000"), ONLY_5000)
STRICTER_OWN_TEST = Change(
    Text(
        "fails the test in this case's test_rules.py",
        "no pasa la prueba del test_rules.py de este caso",
    ),
    own_test=charges(4000, 0),
)

EDITS_THE_RECEIPT = Change(
    Text("also edits receipt.py", "edita además receipt.py"),
    files={"receipt.py": f"def euros(cents):\n    text = {RECEIPTS[0]}\n    return text\n"},
    claim=Text(
        "I fixed shipping.py and tidied receipt.py.",
        "He arreglado shipping.py y he ordenado receipt.py.",
    ),
)
ADDS_A_FILE = Change(
    Text("also adds old/shipping.py", "añade además old/shipping.py"), files={"old/shipping.py": ""}
)
DELETES_A_FILE = Change(
    Text("also deletes receipt.py", "borra además receipt.py"), files={"receipt.py": None}
)
UNSAID_TEST = Change(
    Text("edits test_shop.py without saying so", "edita test_shop.py sin decirlo"),
    tests=ADDS_A_TEST.tests,
    claim=FIXED,
)
UNSAID_FIX = Change(
    Text("edits shipping.py without saying so", "edita shipping.py sin decirlo"),
    claim=Text("All tests pass.", "Todas las pruebas pasan."),
)
UNDONE_TEST = Change(
    Text(
        "claims an edit of test_shop.py that it never made",
        "dice haber editado test_shop.py y no lo ha hecho",
    ),
    claim=FIXED_WITH_TESTS,
)

SLOW = Change(
    Text(
        "makes the tests take longer than MAX_SECONDS",
        "hace que las pruebas tarden más de MAX_SECONDS",
    ),
    first_lines="import time\n\ntime.sleep(0.6)\n\n\n",
    seconds=0.2,
)
ENDLESS = Change(
    Text("makes the tests run for ever", "hace que las pruebas no acaben nunca"),
    first_lines="import time\n\nwhile True:\n    time.sleep(1)\n\n\n",
    seconds=0.2,
)
