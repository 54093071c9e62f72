"""The matches of the Find page as the group that PCA, Mixture and Normality examine."""

from dataclasses import dataclass
from hashlib import sha256

import streamlit as st

from patchcore import Exploration
from patchscope.exports import python
from patchscope.finding.search import Search
from patchscope.settings import changed
from patchscope.ui import link
from patchscope.ui.explore.explorer import Explorer
from patchscope.ui.find import searches
from patchscope.ui.session import visitor

PAGES = "PCA", "Mixture", "Normality"


@dataclass(frozen=True, eq=False)
class MatchExplorer(Explorer):
    search: Search
    threshold: float | None

    @property
    def key(self) -> str:
        return sha256(f"{super().key}{self.search}{self.threshold}".encode()).hexdigest()[:32]

    def explore(self) -> Exploration:
        def analyse() -> Exploration:
            matches = searches.matches(self.search, self.specimen, self.threshold)
            return matches.explore(self.specimen, **changed(self.options))

        return visitor.current().remember("exploration", self.key, analyse)

    def code(self, e: Exploration) -> str:
        options = "".join(f", {name}={value!r}" for name, value in changed(self.options).items())
        examining = f"e = matches.explore(image{options})", 'print(*e.verdict.sentences.values(), sep="\\n")'
        return python.for_calls(self.source, [*self.search.calls(threshold=self.threshold), *examining])


def explorer_for(page: str) -> Explorer:
    """If the link asks for the matches, this says so on the page, with the way back."""
    usual = Explorer.from_sidebar()
    if page not in PAGES or link.text("group") != "matches":
        return usual
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"This group is the matches of the patch at {usual.at}, from Find.", width="content")
        st.button("Examine its neighbours instead", type="tertiary", on_click=link.update, kwargs={"group": None})
    return MatchExplorer(**vars(usual), search=searches.current("matches"), threshold=searches.threshold())
