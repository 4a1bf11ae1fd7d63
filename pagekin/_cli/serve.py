"""`pagekin serve`."""

from typing import Annotated

import typer

import pagekin
from pagekin._cli.terminal import DEFAULT_WORKSPACE, WorkspaceOption, progress_bar, tell
from pagekin._defaults import PORT


def serve(
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    port: Annotated[int, typer.Option(metavar="N", help="0 takes any free port.")] = PORT,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to listen. There is no password.")
    ] = "127.0.0.1",
    show: Annotated[bool, typer.Option("--open", help="Open the page in a browser.")] = False,
) -> None:
    """Search and browse the pages in a browser.

    It has a JSON API too, and works during a crawl.
    """
    from contextlib import ExitStack

    with ExitStack() as indexing:

        def ready(address: str) -> None:
            indexing.close()
            print(address)
            tell("Next: open that address in a browser. Ctrl-C stops the server.")
            if show:
                import threading
                import webbrowser

                # A text browser returns only when it is closed, and needs an answer before then.
                threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

        progress = indexing.enter_context(progress_bar())
        pagekin.serve(workspace=workspace, port=port, host=host, ready=ready, progress=progress)
