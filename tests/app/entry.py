"""AppTest skips an `st.App`, so this script stands in for it."""

import dashboard

dashboard.main()
