"""An option that takes one value is refused if it is given twice. The last would win silently."""

from typing import Any

from typer.core import TyperGroup


class OptionsOnce(TyperGroup):
    """The root group, which checks the words of whichever command is below it."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        resolved = super().resolve_command(ctx, args)
        _, command, words = resolved
        while isinstance(command, TyperGroup) and words:
            command, words = command.get_command(ctx, words[0]), words[1:]
        if command is not None:
            # A lenient parse, so that the command itself reports any other mistake.
            lenient = type(ctx)(command, parent=ctx, resilient_parsing=True)
            *_, given = command.make_parser(lenient).parse_args(list(words))
            for parameter in given:
                if given.count(parameter) > 1 and not parameter.multiple:
                    ctx.fail(f"{parameter.opts[0]} is given twice")
        return resolved
