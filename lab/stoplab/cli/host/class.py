"""`lab class` lets a script do what the instructor's pages do. It acts as the owner."""  # noqa: N999

import click

from stoplab.cli.host.classes import administration, learners, marks
from stoplab.cli.host.classes.preview import preview_command

class_command = click.Group("class", commands=[preview_command])
for subject in (administration, learners, marks):
    class_command.commands.update(subject.subcommands.commands)
