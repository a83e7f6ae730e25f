# The shell of the browser's terminal. Its prompt holds an invisible mark, by which the page knows
# that a command has ended, how many are suspended or in the background, and in which language and
# folder the next one will run.
PS1='\[\e]7770;\j;${LAB_LANG};${PWD}\a\]\[\e[1;32m\]lab\[\e[0m\] \w \$ '
# A shell whose folder was deleted goes to the new one of that name, or else to the one above.
PROMPT_COMMAND='until [ . -ef "$PWD" ] || cd "$PWD" 2>/dev/null; do PWD=$(dirname "$PWD"); done'
HISTFILE=
HISTCONTROL=ignoreboth
# A write past the limit on a file's size would otherwise end the shell without a word.
trap : XFSZ
