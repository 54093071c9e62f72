// A picture that reports a click, or the two ends of a drag, as shares of its width and height.
export default function ({ parentElement, data, setTriggerValue }) {
  const image = parentElement.querySelector(".picker img");
  const outline = parentElement.querySelector(".outline");
  if (image.getAttribute("src") !== data.src) image.src = data.src;
  image.alt = data.title || "The image";
  parentElement.querySelector("figcaption").textContent = data.title;
  parentElement.querySelector("small").textContent = data.caption;
  image.parentElement.style.maxWidth = `calc(max(14rem, 100vh - ${data.reserve}rem) * ${data.ratio})`;
  image.style.aspectRatio = data.ratio;
  image.style.touchAction = data.drag ? "none" : "manipulation";

  const shares = (event) => {
    const { left, top, width, height } = image.getBoundingClientRect();
    return [(event.clientX - left) / width, (event.clientY - top) / height];
  };
  if (!data.drag) {
    image.onclick = (event) => setTriggerValue("picked", shares(event));
    return;
  }
  image.onpointerdown = (down) => {
    const [x, y] = shares(down);
    image.setPointerCapture(down.pointerId);
    image.onpointermove = (move) => {
      const [u, v] = shares(move).map((share) => Math.min(Math.max(share, 0), 1));
      const edges = [Math.min(y, v), 1 - Math.max(x, u), 1 - Math.max(y, v), Math.min(x, u)];
      outline.style.inset = edges.map((edge) => `${100 * edge}%`).join(" ");
      outline.hidden = false;
    };
    image.onpointerup = (up) => setTriggerValue("picked", [x, y, ...shares(up)]);
    image.onlostpointercapture = () => {
      image.onpointermove = image.onpointerup = null;
      outline.hidden = true;
    };
  };
}
