"""Print docs/reference/commands.md, the help of every command.

python scripts/command_reference.py > docs/reference/commands.md
"""

from collections.abc import Iterator

import click

from geneloom.cli import main


def sections(command: click.Command, name: str, parent: click.Context | None = None) -> Iterator[str]:
    """The help of a command, then that of each below it."""
    context = click.Context(command, parent, name, terminal_width=100, help_option_names=[])
    yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```"
    for inner_name, inner in getattr(command, "commands", {}).items():
        yield from sections(inner, inner_name, context)


if __name__ == "__main__":
    heading = (
        "# Commands\n\nResults go to stdout and progress to stderr. "
        "A fault that you can mend exits with 1, and a wrong argument with 2."
    )
    click.echo("\n\n".join([heading, *sections(main, "geneloom")]))
