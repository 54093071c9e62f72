// What the app needs of the browser's tab and Streamlit does not do.
const COOKIE = "patchscope-reload";

// One user action is one step of history. Streamlit adds a step for each change of page or of settings, and one
// action can make several: so all but the first after an action replace the step before.
function joinSteps() {
  const push = history.pushState.bind(history);
  const canonical = (url) => `${url.pathname}?${[...url.searchParams].sort().join("&")}`;
  let acted = false;
  for (const type of ["pointerup", "click", "keydown", "change", "drop"]) {
    addEventListener(type, () => (acted = true), true);
  }
  addEventListener("popstate", () => (acted = false), true);
  history.pushState = (state, title, url) => {
    if (acted && canonical(new URL(url, location)) !== canonical(new URL(location))) {
      acted = false;
      push(state, title, url);
    } else {
      history.replaceState(state, title, url);
    }
  };
}

export default function ({ data, setTriggerValue }) {
  if (!Object.hasOwn(history, "pushState")) joinSteps();
  // A reload starts a new session. The cookie, which exists only in between, lets it take over this one's data.
  const setCookie = (seconds) => (document.cookie = `${COOKIE}=${data.token}; max-age=${seconds}; path=/; samesite=strict`);
  onpagehide = () => setCookie(60);
  onpageshow = () => setCookie(0);
  setCookie(0);
  // Charts are sized on the server, which therefore has to know a presenter's screen.
  onresize = () => {
    const scale = Math.min(Math.max(Math.floor(4 * Math.min(innerWidth / 1280, innerHeight / 640)) / 4, 1), 3);
    if (data.scale && scale !== data.scale) setTriggerValue("scale", (data.scale = scale));
  };
  onresize();
}
