"""Serving the playground to this machine alone."""

import webbrowser
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

import gradio as gr
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import Response

from gmulab.errors import GmulabError
from gmulab.play.lineup import Lineup
from gmulab.play.page import page

HOST = "127.0.0.1"
MOST_UPLOAD = "200mb"
# Gradio's page would otherwise load a script and fonts from other sites.
POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"


def serve(lineups: Sequence[Lineup], port: int | None) -> None:
    blocks = page(lineups)
    middleware = [
        Middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"]),
        Middleware(BaseHTTPMiddleware, dispatch=_with_policy),
    ]
    try:
        _, address, _ = blocks.launch(
            server_name=HOST,
            server_port=port,
            share=False,
            ssr_mode=False,
            mcp_server=False,
            enable_monitoring=False,
            max_file_size=MOST_UPLOAD,
            app_kwargs={"middleware": middleware},
            theme=gr.themes.Default(primary_hue="sky", font=["system-ui", "sans-serif"], font_mono=["monospace"]),
            css=Path(__file__).with_name("page.css").read_text("utf-8"),
            footer_links=[],
            quiet=True,
            prevent_thread_lock=True,
        )
    except OSError as error:
        raise GmulabError(f"cannot listen on {f'port {port}' if port else 'any port'}. Name another --port.") from error
    print(f"The playground is at {address}\nPress Ctrl+C to stop it.")
    webbrowser.open(address)
    blocks.block_thread()


async def _with_policy(request: Request, call_next: Callable[[Request], Awaitable[Response]]) -> Response:
    response = await call_next(request)
    response.headers["Content-Security-Policy"] = POLICY
    return response
