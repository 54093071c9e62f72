from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

from patchscope.ui import link

ROOT = Path(__file__).parents[2]


class App(AppTest):
    """The app, with a user's moves. Each fails the test if the page crashes."""

    def step(self):
        self.run()
        assert not self.exception
        return self

    def visit(self, page):
        return self.switch_page(str(ROOT / "pages" / f"{page}.py")).step()

    def set(self, **values):
        for key, value in values.items():
            if key in ("export", "advanced", "contrast"):
                self.session_state[key] = value
            else:
                self.session_state.memory.link[key] = link._encode(value)
        return self.step()

    def upload(self, name, content, picker=0):
        if isinstance(content, np.ndarray):
            np.save(stream := BytesIO(), content)
            content = stream.getvalue()
        self.file_uploader[picker].upload(name, content)
        return self.step()

    def work(self, label):
        """Press a button, and wait for the job that it starts."""
        next(button for button in self.button if button.label == label).click()
        self.step()
        for job in self.session_state.visitor.jobs.values():
            assert job.ended.wait(120)
        return self.step()

    def control(self, label):
        [found] = [element for element in self if getattr(element, "label", None) == label and hasattr(element, "id")]
        return found

    @property
    def point(self):
        return self.control("x").value, self.control("y").value

    @property
    def headline(self):
        return self.subheader[0].value.replace("**", "")


@pytest.fixture
def open_link():
    def opened(page=None, **query):
        app = App(str(Path(__file__).with_name("entry.py")), default_timeout=60)
        app.query_params.update(query)
        return app.visit(page) if page else app.step()

    return opened


@pytest.fixture
def app(open_link):
    return open_link()
