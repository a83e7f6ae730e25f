"""Lists the sentences of click that people meet, for our catalogue. Nothing imports this."""

from gettext import gettext, ngettext

gettext("Usage:")
gettext("Options")
gettext("Show this message and exit.")
gettext("Error: {message}")
gettext("Try '{command} {option}' for help.")
gettext("Missing command.")
gettext("Missing argument")
gettext("No such command {name!r}.")
gettext("No such option {name!r}.")
gettext("Option {name!r} does not take a value.")
gettext("Invalid value for {param_hint}: {message}")
gettext("{value!r} is not a valid {number_type}.")
gettext("{value} is not in the range {range}.")
ngettext("Did you mean {possibility}?", "(Did you mean one of: {possibilities}?)", 1)
ngettext("Got unexpected extra argument ({args})", "Got unexpected extra arguments ({args})", 1)
ngettext("Option {name!r} requires an argument.", "Option {name!r} requires {nargs} arguments.", 1)
ngettext("{value!r} is not {choice}.", "{value!r} is not one of {choices}.", 1)
