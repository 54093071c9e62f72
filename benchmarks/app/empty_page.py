"""The least that Streamlit can do for a click: the unit of benchmarks/app/pages.py."""

import streamlit as st

st.session_state.clicks = st.session_state.get("clicks", 0) + st.button("Click")
st.subheader(str(st.session_state.clicks))
