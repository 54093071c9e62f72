// A picture that reports a click as shares of its width and height.
export default function ({ parentElement, data, setTriggerValue }) {
  const image = parentElement.querySelector("img");
  parentElement.querySelector("figcaption").textContent = data.title;
  parentElement.querySelector("small").textContent = data.caption;
  Object.assign(image, { src: data.src, alt: data.title || data.caption });
  image.style.aspectRatio = data.ratio;
  image.style.maxWidth = `calc(max(14rem, 100vh - ${data.reserve}rem) * ${data.ratio})`;
  image.onclick = (event) => {
    const { left, top, width, height } = image.getBoundingClientRect();
    setTriggerValue("picked", [(event.clientX - left) / width, (event.clientY - top) / height]);
  };
}
