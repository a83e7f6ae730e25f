# The shell of the browser's terminal. Its prompt holds an invisible mark, by which the page knows
# that a command has ended, and in which language and folder the next one will run.
PS1='\[\e]7770;${LAB_LANG};${PWD}\a\]\[\e[1;32m\]lab\[\e[0m\] \w \$ '
HISTFILE=
HISTCONTROL=ignoreboth
