"""Every use of Streamlit's internals. tests/app/pages/test_compat.py fails when they change."""

from streamlit import net_util, runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.web.server.starlette import starlette_websocket


def session_id() -> str | None:
    context = get_script_run_ctx()
    return context.session_id if context else None


def is_connected(session: str) -> bool:
    return runtime.get_instance().is_active_session(session)


def close_session(session: str) -> None:
    """Must be called on the server's event loop."""
    runtime.get_instance().close_session(session)


def discard_upload(file_id: str) -> None:
    """Free Streamlit's copy of an uploaded file, which it would keep until the session ends."""
    if context := get_script_run_ctx():
        context.uploaded_file_mgr.remove_file(context.session_id, file_id)  # type: ignore[attr-defined]


def is_history_navigation() -> bool:
    """Whether Back or Forward started this run."""
    context = get_script_run_ctx()
    return context is not None and context.is_history_navigation


def is_host_allowed(host: str | None) -> bool:
    return starlette_websocket.is_host_allowed(host)


def stay_offline() -> None:
    """Streamlit would ask an outside service for this machine's address: at start, and to judge a foreign origin."""
    net_util.get_external_ip = lambda: None  # type: ignore[assignment]
