"""Print what others wrote. No character of it can move the cursor, hide text or make a link."""

from rich.console import Console
from rich.segment import Segment, Segments
from rich.text import Text

from core.text.invisible import reveal

out = Console()
aside = Console(stderr=True)  # progress and prompts, so that the result alone can be piped


def line(console: Console, text: str, style: str = "") -> None:
    console.print(Text(reveal(" ".join(text.split())), style), soft_wrap=True)


def markdown(console: Console, text: str) -> None:
    """Laid out on a terminal, and as it is anywhere else."""
    text = reveal(text.replace("\r\n", "\n"))
    if not console.is_terminal:
        print(text, file=console.file, flush=True)
        return
    from rich.markdown import Markdown  # brings in Pygments

    # Markdown's character references can spell what the source does not hold.
    laid_out = console.render(Markdown(text, hyperlinks=False))
    console.print(Segments(Segment(reveal(piece.text), piece.style) for piece in laid_out), crop=False)
