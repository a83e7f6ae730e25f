import pytest

from stoplab_grader.crashes.javascript_errors import JAVASCRIPT_ERRORS

from tests.crashing import assert_explained, diagnosis_of

pytestmark = pytest.mark.node


def awaiting(code):
    return f"async function main() {{\n  {code};\n}}\nmain();"


# An entry's id, a program that crashes so, the line at fault, and words of the sentence.
CRASHES = [
    ("needs-async", "function f() {\n  await g();\n}", 2, "write `async`"),
    ("needs-async", "async function f() {\n  }\n  await g();\n}", 3, "extra closing brace"),
    ("other-syntax", "if (a and b) {}", 1, "use `&&`"),
    ("other-syntax", "let a;\n# the plan", 2, "`//` for a comment"),
    ("unclosed-template", "console.log(`a);\nconsole.log(`b`);", 1, "never ends"),
    ("two-module-systems", "import os from 'os';\nrequire('fs');", 2, "two kinds of module"),
    ("not-exported", "import { read2 } from 'fs';", 1, "`fs` has nothing called `read2`"),
    ("not-json", "let a;\nJSON.parse('Sure!');", 2, "not valid JSON"),
    ("not-json", "JSON.parse('');", 1, "not valid JSON"),
    ("not-json", awaiting("await (await fetch(process.env.URL + '/500')).json()"), 2, "valid JSON"),
    ("declared-twice", "let a;\nlet a;", 2, "`a` is declared twice"),
    ("unclosed-block", "function f() {\n  f();\n", 3, "still open"),
    ("unclosed-call", "console.log('a' 1);", 1, "not closed properly"),
    ("unclosed-text", "console.log('a);", 1, "never ends"),
    ("const-without-value", "const a;", 1, "needs its value"),
    ("assignment", "let a;\nif (a + 1 = 2) {}", 2, "write `===`"),
    ("misplaced", "break;", 1, "`break` cannot be used here"),
    ("try-alone", "try {} let a;", 1, "no `catch`"),
    ("unexpected", "let a = 1;\n}", 2, "did not expect `}`"),
    ("syntax", "@ a comment", 1, "cannot read this line"),
    ("dotenv", "require('dotenv').config();", 1, "sets the variables for you"),
    ("dotenv", "// Keys\nimport 'dotenv/config';", 2, "sets the variables for you"),
    ("dotenv", "process.loadEnvFile();", 1, "sets the variables for you"),
    ("typing", "const task = prompt('Task?');", 1, "Nobody can type"),
    ("typing", "process.stdin.setRawMode(true);", 1, "Nobody can type"),
    ("missing-file", "require('./tools');", 1, "no file `./tools` to import"),
    ("missing-file", "let a;\nimport b from './tools';", 2, "no file `tools` to import"),
    ("missing-package", "require('axios');", 1, "no package `axios`"),
    ("missing-package", "let a;\nimport OpenAI from 'openai';", 2, "no package `openai`"),
    ("browser-only", "alert('a');", 1, "`alert` exists only in a browser"),
    ("other-language", "let done = False;", 1, "`False` is Python"),
    ("unknown-name", awaiting("console.log(usde)"), 2, "`usde` is not defined"),
    ("no-value-yet", "a + 1;\nlet a;", 1, "`a` is used before"),
    ("constant", "const a = 0;\na += 1;", 2, "with `let` instead"),
    ("unknown-name", "try { let a = 1; } catch {}\nconsole.log(a);", 2, "`let` above them"),
    ("no-object", "const a = {};\na.choices[0];", 2, "whose `0` this line uses is `undefined`"),
    ("no-object", "[1].map(() => {\n  null.name = 1;\n});", 2, "`name` this line uses is `null`"),
    ("no-fields", "const { a } = undefined;", 1, "takes fields"),
    ("not-iterable", "const plan = {};\nfor (const a of plan);", 2, "`plan` is not a list"),
    ("not-a-function", "const plan = [];\nplan.append(1);", 2, "`plan.append` is not a function"),
    ("not-a-constructor", "const A = {};\nnew A();", 2, "`A` cannot be used with `new`"),
    ("circular-json", "const a = {};\na.a = a;\nJSON.stringify(a);", 3, "contains itself"),
    ("endless-calls", "function f() { f(); }\nf();", 1, "keeps calling itself"),
    ("no-file", "require('fs').readFileSync('plan.txt');", 1, "no file `plan.txt`"),
    ("disk-full", "require('fs').writeFileSync('/dev/full', 'a');", 1, "16 MiB of files"),
    (
        "body-read-twice",
        awaiting("const r = new Response('1'); await r.text(); await r.json()"),
        2,
        "only once",
    ),
    ("body-on-get", awaiting("await fetch(process.env.URL, { body: 'a' })"), 2, "its method"),
    ("bad-address", awaiting("await fetch(process.env.NO + '/chat')"), 2, "not a whole URL"),
    ("no-server", awaiting("await fetch(process.env.CLOSED)"), 2, "OPENAI_BASE_URL"),
    (
        "timed-out",
        awaiting("await fetch(process.env.URL + '/slow', { signal: AbortSignal.timeout(50) })"),
        2,
        "not come in time",
    ),
    ("no-server", "let a;\nfetch(process.env.CLOSED).then(console.log);", 2, "Nothing answers"),
    ("dropped", awaiting("await fetch(process.env.URL + '/drop')"), 2, "connection failed"),
]


def test_every_entry_is_tried():
    tried = {crash[0] for crash in CRASHES} | {"rejected"}
    assert tried == {entry.id for entry in JAVASCRIPT_ERRORS}


def test_a_rejection_that_has_no_line_is_explained_without_one(tmp_path):
    advice = diagnosis_of(tmp_path, {"agent.js": "Promise.reject('stuck');"}).advice
    assert advice.en.startswith("Your program raises this error itself")


@pytest.mark.parametrize(
    ("source", "line", "words"), [pytest.param(*c[1:], id=c[0]) for c in CRASHES]
)
def test_a_crash_gets_its_sentence_and_the_learners_line(tmp_path, addresses, source, line, words):
    diagnosis = diagnosis_of(tmp_path, {"agent.js": source}, **addresses)
    assert_explained(diagnosis, "agent.js", source, line, words)
