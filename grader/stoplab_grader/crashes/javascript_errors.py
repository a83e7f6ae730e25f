"""The errors that beginners meet in Node 20 and later. The first entry that fits is used."""

from stoplab_grader.crashes import known_error as shared
from stoplab_grader.crashes.known_error import KnownError
from stoplab_grader.messages import _

MISSING_MODULE = r"Error.*: Cannot find (?:module|package) '"
NO_TYPING = _("Nobody can type while the lab runs your program. Take out what waits for typing.")
_REQUEST = r"(?:TypeError: (?:fetch failed|terminated)|Error|AggregateError)[\s\S]*"

_SYNTAX = (
    KnownError(
        "needs-async",
        r"SyntaxError: (?:await is only valid|Unexpected reserved word)",
        _(
            "This `await` is outside any async function: write `async` before its function, or "
            "look above for an extra closing brace that ends the function early."
        ),
        code=r"\bawait\b",
    ),
    KnownError(
        "two-module-systems",
        r"SyntaxError: (?:Cannot use import statement|Unexpected token 'export')"
        r"|ReferenceError.*: (?:\w+ is not defined in ES module|Cannot determine intended module)",
        _(
            "This file mixes two kinds of module: use `import` in an .mjs file, or use `require` "
            "and keep every `await` inside an async function."
        ),
    ),
    KnownError(
        "not-exported",
        r"SyntaxError: The requested module '(?P<module>.*)' does not .* named '(?P<name>.*)'",
        shared.NOT_EXPORTED,
    ),
    KnownError("not-json", r"SyntaxError: .*\bJSON\b", shared.NOT_JSON),
    KnownError(
        "declared-twice",
        r"SyntaxError: Identifier '(?P<name>.*)' has already been declared",
        _("`{name}` is declared twice: leave out `let` or `const` here, or choose another name."),
    ),
    KnownError(
        "unclosed-block",
        r"SyntaxError: (?:Unexpected end of input|Unterminated template)",
        _(
            "The file ends while something is still open: look further up for a brace, bracket "
            "or backtick that is never closed."
        ),
    ),
    KnownError(
        "other-syntax",
        r"SyntaxError: (?:Unexpected|Invalid or unexpected)",
        _(
            "This is not how JavaScript writes it: use `&&`, `||`, `!` and `else if`, and `//` "
            "for a comment."
        ),
        code=r"""^\s*#\s|^[^"'`/]*\b(?:elif\b|(?:and|or|not) [\w(])""",
    ),
    KnownError(
        "unclosed-template",
        r"SyntaxError: missing \) after argument list",
        shared.UNCLOSED_TEXT,
        code=r"^[^`]*\([^`]*`[^`]*\);?\s*$",
    ),
    KnownError(
        "unclosed-call",
        r"SyntaxError: missing \) after argument list",
        _("A call here is not closed properly: look for a missing `)`, comma or `+`."),
    ),
    KnownError(
        "unclosed-text",
        r"SyntaxError: Invalid or unexpected token",
        shared.UNCLOSED_TEXT,
        code=r"""^(?>(?:[^"'`]|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')*)["']""",
    ),
    KnownError(
        "const-without-value",
        r"SyntaxError: Missing initializer in const",
        _("A `const` needs its value at once: give it one with `=`, or use `let`."),
    ),
    KnownError(
        "assignment",
        r"(?:Syntax|Reference)Error: Invalid left-hand side",
        _("`=` stores a value under a name, and cannot do that here: to compare, write `===`."),
    ),
    KnownError("misplaced", r"SyntaxError: Illegal (?P<name>\w+) statement", shared.MISPLACED),
    KnownError(
        "try-alone",
        r"SyntaxError: Missing catch or finally",
        _("This `try` has no `catch`: add one right after its closing brace."),
    ),
    KnownError(
        "unexpected",
        r"SyntaxError: Unexpected (?:token|identifier) '(?P<name>.+)'",
        _(
            "JavaScript did not expect `{name}` here: look just before it for a missing or extra "
            "bracket, comma or quote."
        ),
    ),
    KnownError(
        "syntax",
        r"SyntaxError",
        _(
            "JavaScript cannot read this line: look here and just above for a stray character, "
            "or a missing bracket, quote or comma."
        ),
    ),
)

_NAMES = (
    KnownError("dotenv", rf"{MISSING_MODULE}dotenv\b|Error: ENOENT.*\.env'", shared.NO_DOTENV),
    KnownError(
        "typing",
        rf"{MISSING_MODULE}(?:prompt-sync|readline-sync)|ReferenceError: prompt is not defined"
        r"|Error \[ERR_USE_AFTER_CLOSE\]: readline|TypeError: .*setRawMode is not a function",
        NO_TYPING,
    ),
    KnownError(
        "missing-file",
        rf"{MISSING_MODULE}(?:/(?:[^']*/)?|(?=\.))(?P<name>[^']+)'",
        _("There is no file `{name}` to import: check its name, its ending and its folder."),
    ),
    KnownError(
        "missing-package",
        rf"{MISSING_MODULE}(?P<name>[^']+)'",
        _(
            "There is no package `{name}`: only Node's own modules and `fetch` are here, and the "
            "name of a file of yours must start with `./`."
        ),
    ),
    KnownError(
        "browser-only",
        r"ReferenceError: (?P<name>window|document|alert|confirm|XMLHttpRequest) is not defined",
        _("`{name}` exists only in a browser: in Node, use `console.log` and `fetch`."),
    ),
    KnownError(
        "other-language",
        r"ReferenceError: (?P<name>True|False|None|print|len) is not defined",
        _(
            "`{name}` is Python: JavaScript writes `true`, `false`, `null`, `console.log` and "
            "`.length`."
        ),
    ),
    KnownError(
        "unknown-name",
        r"ReferenceError: (?P<name>\S+) is not defined",
        _(
            "The name `{name}` is not defined here: check its spelling, and if you declare it "
            "inside braces, as in a `try`, declare it with `let` above them."
        ),
    ),
    KnownError(
        "no-value-yet",
        r"ReferenceError: Cannot access '(?P<name>.*)' before initialization",
        _("`{name}` is used before the line that declares it has run: move that line up."),
    ),
)

_VALUES = (
    KnownError(
        "constant",
        r"TypeError: Assignment to constant variable",
        _("This line changes a `const`: declare that variable with `let` instead."),
    ),
    KnownError(
        "no-object",
        r"TypeError: Cannot (?:read|set) properties of (?P<value>\w+) \(\w+ '(?P<name>.*)'\)",
        _(
            "The value whose `{name}` this line uses is `{value}`: print it, and look for a "
            "misspelt or missing field, or a missing `await` or `return`."
        ),
    ),
    KnownError(
        "no-fields",
        r"TypeError: Cannot (?:destructure|convert undefined or null)",
        _("This line takes fields from `undefined` or `null`: print the value, and test it first."),
    ),
    KnownError(
        "not-iterable",
        r"TypeError: (?P<name>.+?) is not (?:a function or its return value is not )?"
        r"(?:async )?iterable",
        _(
            "`{name}` is not a list to go through: print it, and use `Object.keys` on an object, "
            "or look for a missing `await` or `JSON.parse`."
        ),
    ),
    KnownError(
        "not-a-function",
        r"TypeError: (?P<name>.+) is not a function",
        _(
            "`{name}` is not a function: check its spelling, the kind of value that it belongs "
            "to, and whether an `await` is missing."
        ),
    ),
    KnownError(
        "not-a-constructor",
        r"TypeError: (?P<name>.+) is not a constructor",
        _("`{name}` cannot be used with `new`: check how it is defined or imported."),
    ),
    KnownError(
        "circular-json",
        r"TypeError: Converting circular structure",
        _("This value contains itself, so it cannot become JSON: send only the fields you need."),
    ),
    KnownError("endless-calls", r"RangeError: Maximum call stack", shared.ENDLESS_CALLS),
)

_SURROUNDINGS = (
    KnownError("rejected", r"UnhandledPromiseRejection", shared.RAISED),
    KnownError("no-file", r"Error: ENOENT.*? '(?P<name>.*)'", shared.NO_FILE),
    KnownError("disk-full", r"Error: (?:ENOSPC|EFBIG)", shared.DISK_FULL),
    KnownError(
        "body-read-twice",
        r"TypeError: Body is unusable",
        _("A response can be read only once: keep what `.json()` or `.text()` gave in a variable."),
    ),
    KnownError(
        "body-on-get",
        r"TypeError: Request with GET/HEAD method cannot have body",
        _('A request with a body needs its method: add `method: "POST"`.'),
    ),
    KnownError(
        "bad-address",
        r"TypeError.*: (?:Failed to parse URL|Invalid URL|fetch failed\n.*unknown scheme)",
        shared.BAD_ADDRESS,
    ),
    KnownError(
        "no-server",
        rf"{_REQUEST}(?:EAI_AGAIN|ENOTFOUND|ENETUNREACH|ECONNREFUSED|bad port)",
        shared.NO_SERVER,
    ),
    KnownError("timed-out", r".{0,20}\b(?:Timeout|Abort)Error\b", shared.TIMED_OUT),
    KnownError(
        "dropped",
        r"TypeError: (?:fetch failed|terminated)|Error: (?:socket hang up|read ECONNRESET)",
        shared.DROPPED,
    ),
)

JAVASCRIPT_ERRORS = (*_SYNTAX, *_NAMES, *_VALUES, *_SURROUNDINGS)
