"""The errors that beginners meet in Python 3.11 and later. The first entry that fits is used."""

from stoplab_grader.crashes import known_error as shared
from stoplab_grader.crashes.known_error import KnownError
from stoplab_grader.messages import _
from stoplab_grader.runtime import installed_libraries

_REQUEST = r"(?:urllib|http\.client|requests|httpx|httpcore|openai|socket|ssl|Connection|Timeout)"
_ANY_CAUSE = r"[\s\S]*"
*_LIBRARIES, _LAST_LIBRARY = installed_libraries()

_SYNTAX = (
    KnownError(
        "encoding",
        r"SyntaxError: (Non-UTF-8|source code.* null bytes|\(unicode error\) 'utf-8')",
        _("The file is not saved as UTF-8: choose that under Save As in your editor."),
    ),
    KnownError(
        "else-if",
        r"SyntaxError: expected ':'",
        _("`else` takes no condition: to test another one, write `elif`."),
        code=r"^\s*else\s+[^\s:#].*:",
    ),
    KnownError(
        "backslash",
        r"SyntaxError: \(unicode error\) 'unicodeescape'",
        _("A backslash in a text starts a special code: in a path, write `/` in its place."),
    ),
    KnownError(
        "other-syntax",
        r"SyntaxError: invalid syntax$",
        _(
            "This is not how Python writes it: use `and`, `or`, `not` and `+= 1`, `#` for a "
            "comment, and no `let` or `const`."
        ),
        code=r"""^\s*(?://|(?:let|const|var) \w)|^[^"'#]*(?:&&|\|\||!(?!=)|\w\+\+;?\s*$)""",
    ),
    KnownError(
        "missing-colon",
        r"SyntaxError: expected ':'",
        _("Python expects a colon here: end the line with `:`, and check what comes before it."),
    ),
    KnownError(
        "unclosed-bracket",
        r"SyntaxError: '(?P<bracket>.)' was never closed",
        _("The `{bracket}` on this line is never closed: add its closing bracket."),
    ),
    KnownError(
        "unmatched-bracket",
        r"SyntaxError: (?:f-string: )?(?:unmatched|closing parenthesis) '(?P<bracket>[)\]}])'",
        _("The `{bracket}` here has no opening bracket of its kind: count the brackets up to it."),
    ),
    KnownError(
        "f-string",
        r"SyntaxError: f-string",
        _(
            "Python cannot read this f-string: close each brace, and use the other kind of quote "
            "inside the braces."
        ),
    ),
    KnownError("unclosed-text", r"SyntaxError: unterminated", shared.UNCLOSED_TEXT),
    KnownError(
        "missing-comma",
        r"SyntaxError: .*forgot a comma",
        _("Two values stand side by side here: put a comma or an operator between them."),
    ),
    KnownError(
        "assignment",
        r"SyntaxError: .*(?:meant '=='|cannot assign to)",
        _("`=` stores a value under a name, and cannot do that here: to compare, write `==`."),
    ),
    KnownError(
        "print-statement",
        r"SyntaxError: Missing parentheses in call to 'print'",
        _("`print` needs brackets around what it prints: write `print(...)`."),
    ),
    KnownError(
        "needs-async",
        r"SyntaxError: '(?:await|async \w+)' outside",
        _(
            "`await` works only inside an async function: write `async` before the function that "
            "holds this line."
        ),
    ),
    KnownError(
        "misplaced", r"SyntaxError: '(?P<name>\w+)' (?:outside|not properly)", shared.MISPLACED
    ),
    KnownError(
        "missing-indent",
        r"IndentationError: expected an indented block.* line (?P<line>\d+)",
        _("Line {line} ends with a colon, so the line after it must be indented further."),
    ),
    KnownError(
        "wrong-indent",
        r"IndentationError|TabError",
        _("The indentation does not fit the lines above: line up all the lines of one block."),
    ),
    KnownError(
        "syntax",
        r"SyntaxError",
        _(
            "Python cannot read this line: look here and just above for a misspelt word, or a "
            "missing bracket, quote or comma."
        ),
    ),
)

_NAMES = (
    KnownError(
        "notebook-only",
        r"(?:NameError: name|ModuleNotFoundError: No module named) "
        r"'(?:get_ipython|display|IPython|google(?:\.colab)?)'",
        _("This works only in a notebook: delete the lines that use it."),
        code=r"colab|get_ipython|display\(|IPython",
    ),
    KnownError(
        "other-language",
        r"NameError: name '(?P<name>true|false|null|none)'",
        _("Python does not know `{name}`: it writes `True`, `False` and `None`."),
    ),
    KnownError(
        "unknown-name",
        r"NameError: name '(?P<name>[^']+)'",
        _(
            "The name `{name}` is not defined here: check its spelling, and that you create or "
            "import it before this line."
        ),
    ),
    KnownError(
        "no-value-yet",
        r"(?:UnboundLocal|Name)Error: .*? variable '(?P<name>[^']+)'",
        _(
            "`{name}` has no value yet in this function: give it one on every path that leads "
            "here, or pass it in."
        ),
    ),
    KnownError(
        "missing-module",
        r"ModuleNotFoundError: No module named '(?P<name>[^']+)'",
        _(
            "There is no module `{name}`: a program can import only its own files, the standard "
            "library, {others} and {last}.",
            name="{name}",
            others=", ".join(_LIBRARIES),
            last=_LAST_LIBRARY,
        ),
    ),
    KnownError(
        "circular-import",
        r"(?:Import|Attribute)Error: .*(?:module|from) '(?P<name>[\w.]+)'"
        r".*(?:circular import|consider renaming .* if it has)",
        _(
            "`{name}` is used before it has finished loading, because your files import each "
            "other: move what they share into a third file."
        ),
    ),
    KnownError(
        "not-exported",
        r"ImportError: cannot import name '(?P<name>[^']+)' from '(?P<module>[^']+)'",
        shared.NOT_EXPORTED,
    ),
    KnownError(
        "missing-submodule",
        r"AttributeError: module 'urllib' has no attribute '(?P<name>request|parse|error)'",
        _("`import urllib` is not enough: write `import urllib.{name}`."),
    ),
    KnownError(
        "not-in-module",
        r"AttributeError: module '(?P<module>[^']+)' has no attribute '(?P<name>[^']+)'",
        _("The module `{module}` has nothing called `{name}`: check the spelling."),
    ),
)

_VALUES = (
    KnownError(
        "not-awaited",
        r"(?:Type|Attribute)Error: .*(?:'coroutine'|not coroutine|type coroutine)",
        _("A value here comes from an async function and is not ready: put `await` on that call."),
    ),
    KnownError(
        "none",
        r"(?:Type|Attribute)Error: .*NoneType",
        _(
            "A value here is `None`: look for a function with no `return`, or a field or "
            "variable that is missing, and test for `None` first."
        ),
    ),
    KnownError(
        "dictionary-dot",
        r"AttributeError: 'dict' object has no attribute '(?P<name>(?!append)[^']+)'",
        _('A dictionary has no `.{name}`: to read one of its keys, write `["{name}"]`.'),
    ),
    KnownError(
        "load-for-loads",
        r"AttributeError: '(?:str|bytes)' object has no attribute 'read'",
        _("`json.load` reads a file: for a text, write `json.loads`."),
        code=r"json\.load\(",
    ),
    KnownError(
        "no-attribute",
        r"AttributeError: (?:type object )?'(?P<type>[^']+)'.* no attribute '(?P<name>[^']+)'",
        _(
            "A value of type `{type}` has no `.{name}`: check the spelling, and print the value "
            "to see what it is."
        ),
    ),
    KnownError(
        "unset-variable",
        r"KeyError: '(?P<name>[A-Z][A-Z0-9_]+)'",
        _(
            "The environment variable `{name}` is not set: check its spelling, or give it a "
            "default with `os.environ.get`."
        ),
        code=r"environ\[",
    ),
    KnownError(
        "missing-key",
        r"KeyError: (?P<name>.+)",
        _("The key `{name}` is not there: print the keys, and test for it with `in` or `.get`."),
    ),
    KnownError(
        "no-arguments",
        r"IndexError",
        _("The lab gives your program no arguments: use a fixed value in place of `sys.argv`."),
        code=r"\bargv\[[1-9]",
    ),
    KnownError(
        "index",
        r"IndexError",
        _(
            "There is no item at that position: positions start at 0, and the list or text may "
            "be empty, so check its length first."
        ),
    ),
    KnownError(
        "key-on-list",
        r"TypeError: (?:list|tuple) indices must be integers",
        _("A list is read by position, not by key: pick an item first, as in `[0]`, or loop."),
    ),
    KnownError(
        "key-on-text",
        r"TypeError: (?:string|byte) indices must be integers",
        _(
            "This value is a text, so it has no keys: print it, and if it holds JSON, read it "
            "with `json.loads` first."
        ),
    ),
    KnownError(
        "not-subscriptable",
        r"TypeError: '(?P<type>[^']+)' object is not subscriptable",
        _(
            "A value of type `{type}` cannot be read with square brackets: it may need a dot, a "
            "call with `()`, or `.json()` first."
        ),
    ),
    KnownError(
        "not-callable",
        r"TypeError: '(?P<type>[^']+)' object is not callable",
        _(
            "A value of type `{type}` is called as if it were a function: remove the `()`, or "
            "rename a variable that has a function's name."
        ),
    ),
    KnownError(
        "not-iterable",
        r"TypeError: (?:argument of type )?'(?P<type>[^']+)' (?:object )?is not (?:a c.*)?iterable",
        _("A value of type `{type}` has no items to go through: use a list, or `range` to count."),
    ),
    KnownError(
        "needs-bytes",
        r"TypeError: (?:POST data should be bytes|can't concat str to bytes|a bytes-like object)",
        _("Bytes are needed here: use `.encode()` on a text, and `json.dumps` before it on data."),
    ),
    KnownError(
        "mixed-types",
        r"TypeError: (?:can only concatenate|unsupported operand|'.{1,2}' not supported between"
        r"|can't multiply|sequence item \d+: expected str)",
        _(
            "These values are of types that do not go together, such as a text and a number: "
            "convert one, as with `int()` or `str()`."
        ),
    ),
    KnownError(
        "arguments",
        r"TypeError: (?:\S*\.)?(?P<name>\w+)\(\) (?:missing \d|takes |got )",
        _("This call does not give `{name}` the arguments that it takes: compare the two."),
    ),
    KnownError(
        "not-serialisable",
        r"TypeError: Object of type (?P<type>\w+) is not JSON serializable",
        _("JSON cannot hold a value of type `{type}`: turn it into a dictionary, list or text."),
    ),
    KnownError(
        "already-read",
        r"TypeError: the JSON object must be str.* not (?P<type>\w+)",
        _("`json.loads` reads a text, and was given a `{type}`: print the value to see why."),
    ),
    KnownError(
        "unhashable",
        r"TypeError: .*unhashable type: '(?P<type>\w+)'",
        _("A `{type}` cannot be a key or go in a set: use a text or a tuple instead."),
    ),
    KnownError("not-json", r"[\w.]*JSONDecodeError", shared.NOT_JSON),
    KnownError(
        "not-a-number",
        r"ValueError: (?:invalid literal for int|could not convert string).*?: (?P<text>.*)",
        _("The text {text} cannot be read as that kind of number: check it before you convert it."),
    ),
    KnownError(
        "unpacking",
        r"ValueError: (?:too many|not enough) values to unpack|TypeError: cannot unpack",
        _("The number of names does not match the number of values: print what is being unpacked."),
    ),
    KnownError(
        "not-found",
        r"ValueError: (?:substring not found|.* not in list)",
        _("What this line looks for is not there: test for it with `in` first."),
    ),
    KnownError(
        "division",
        r"ZeroDivisionError",
        _("This line divides by zero: deal with that case before you divide."),
    ),
    KnownError("endless-calls", r"RecursionError", shared.ENDLESS_CALLS),
)

_SURROUNDINGS = (
    KnownError(
        "typing",
        r"EOFError(?:: EOF when reading a line|$|\n)",
        _("Nobody can type while the lab runs your program. Take out input()."),
    ),
    KnownError(
        "old-openai",
        r"openai[\w.]*APIRemovedInV1",
        _(
            "This is how an old version of openai was called: write "
            "`openai.OpenAI().chat.completions.create(...)`."
        ),
    ),
    KnownError("dotenv-file", r"FileNotFoundError: .*\.env'", shared.NO_DOTENV),
    KnownError("no-file", r"FileNotFoundError: .*?: '(?P<name>.*)'", shared.NO_FILE),
    KnownError("disk-full", r"OSError: .*(?:No space left|File too large)", shared.DISK_FULL),
    KnownError(
        "sql",
        r"sqlite3\.\w+: (?P<reason>.*)",
        _("The database refused this, saying `{reason}`: check the SQL, or catch `sqlite3.Error`."),
    ),
    KnownError(
        "http-status",
        rf"{_REQUEST}[\w.]*: (?:HTTP Error |Error code: |\w+ (?:error|response) ')?"
        r"(?P<status>[345]\d\d)\b",
        shared.HTTP_STATUS,
    ),
    KnownError(
        "bad-address",
        r"(?:ValueError|[\w.]*URLError): .*unknown url type"
        rf"|{_REQUEST}{_ANY_CAUSE}(?:MissingSchema|InvalidSchema|InvalidURL|UnsupportedProtocol)",
        shared.BAD_ADDRESS,
    ),
    KnownError(
        "no-server",
        rf"{_REQUEST}{_ANY_CAUSE}(?:name resolution|not known|No address associated|unreachable"
        r"|Connection refused|All connection attempts failed)",
        shared.NO_SERVER,
    ),
    KnownError(
        "timed-out", rf"(?={_REQUEST})(?:[\w.]*Timeout|{_ANY_CAUSE}timed out)", shared.TIMED_OUT
    ),
    KnownError(
        "dropped",
        rf"(?={_REQUEST})[\w.]*(?:Connect|Disconnected|Protocol|Read|URLError|ChunkedEncoding)",
        shared.DROPPED,
    ),
)

PYTHON_ERRORS = (*_SYNTAX, *_NAMES, *_VALUES, *_SURROUNDINGS)
