"""How the demo writes to the terminal."""

from rich.console import Console
from rich.text import Text

console = Console(highlight=False, soft_wrap=True)


def heading(text: str) -> None:
    console.print(f"\n[bold]{text}[/]")


def line(who: str, text: str, style: str = "") -> None:
    console.print(Text.assemble((f"  {who:<13}", style or "cyan"), (text, style)))


def done(outcome: str) -> None:
    line("countersign", f"✓ {outcome}", "green")


def aside(label: str, text: str) -> None:
    console.print(Text.assemble((f"  {label}: ", "yellow"), text))
