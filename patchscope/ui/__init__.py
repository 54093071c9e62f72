"""What the pages share. Only this package, the pages and dashboard.py import Streamlit."""
