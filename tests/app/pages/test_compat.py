"""Streamlit's internals still do what patchscope.ui.compat expects of them."""

import asyncio
import re
from pathlib import Path
from types import SimpleNamespace

from streamlit.runtime import Runtime, RuntimeConfig
from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.testing.v1 import AppTest

from patchscope.ui import compat

ROOT = Path(__file__).parents[3]


def test_a_session_is_seen_to_disconnect_and_is_closed(monkeypatch):
    monkeypatch.setattr(Runtime, "_instance", None)

    async def serve():
        storage, uploads = MemoryMediaFileStorage("/media"), MemoryUploadedFileManager("/upload")
        server = Runtime(RuntimeConfig(__file__, storage, uploads))
        await server.start()
        session = server.connect_session(SimpleNamespace(client_context=None), {})
        assert compat.is_connected(session)
        server.disconnect_session(session)
        assert not compat.is_connected(session)
        assert server._session_mgr.get_session_info(session)
        compat.close_session(session)
        assert not server._session_mgr.get_session_info(session)
        server.stop()
        await server.stopped

    asyncio.run(serve())


def test_an_upload_is_discarded_from_its_session():
    def script():
        import streamlit as st
        from streamlit.runtime.scriptrunner import get_script_run_ctx

        from patchscope.ui import compat

        if file := st.file_uploader("File"):
            uploads = get_script_run_ctx().uploaded_file_mgr
            st.text(len(uploads.get_files(compat.session_id(), [file.file_id])))
            compat.discard_upload(file.file_id)
            st.text(len(uploads.get_files(compat.session_id(), [file.file_id])))

    app = AppTest.from_function(script).run()
    app.file_uploader[0].upload("a.npy", b"content").run()
    assert [text.value for text in app.text] == ["1", "0"]


def test_internals_and_session_state_have_one_module_each():
    sources = [ROOT / "dashboard.py", *ROOT.glob("pages/*.py"), *ROOT.glob("patchscope/**/*.py")]
    for pattern, module in {r"streamlit(\.| import )runtime": "compat.py", r"st\.session_state": "state.py"}.items():
        assert [path.name for path in sources if re.search(pattern, path.read_text())] == [module]
