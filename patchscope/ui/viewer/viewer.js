// The browser's side of viewer.py. Image coordinates count from the corner of the box that is shown.

const MOST_ZOOM = 64;
const MOST_TILES = 600;
const CLICK_PIXELS = 4;
const HANDLE_PIXELS = 18;
const RETRY_MILLISECONDS = 2000;
const [SKY, BLUE, MAGENTA] = ["#56B4E9", "#0072B2", "#CC0099"];
// The address that the app was loaded from, which holds the host's base path.
const SERVER = new URL("viewer/", performance.getEntriesByType("navigation")[0].name);

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const element = (tag, properties, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};

class Viewer {
  tiles = new Map();
  pointers = new Map();
  panes = [];

  constructor(root) {
    this.root = root;
    this.buttons = Object.fromEntries([...root.querySelectorAll("button")].map(button => [button.name, button]));
    const actions = {
      in: () => this.zoomBy(2),
      out: () => this.zoomBy(0.5),
      fit: () => (this.view.zoom = null),
      actual: () => Object.assign(this.view, { zoom: 1 }, this.point),
      wipe: () => (this.view.wiping = !this.view.wiping),
      draw: () => (this.view.panning = !this.view.panning),
    };
    for (const [name, act] of Object.entries(actions)) this.buttons[name].onclick = () => (act(), this.arrange());
    new ResizeObserver(() => this.redraw()).observe(root);
  }

  update(data, send) {
    const [left, top, right, bottom] = data.box;
    Object.assign(this, { data, send, left, top, width: right - left, height: bottom - top });
    this.point = data.point && { x: data.point[0] - left + 0.5, y: data.point[1] - top + 0.5 };
    // Kept outside the element, which Streamlit may replace.
    const views = (window.patchscopeViews ??= {});
    if (views[data.key]?.box !== String(data.box)) {
      views[data.key] = { box: String(data.box), x: 0, y: 0, zoom: null, divider: 0.5, painted: {} };
    }
    this.view = views[data.key];
    this.arrange();
  }

  // Layout

  get drawing() {
    return this.data.draws && !this.view.panning;
  }

  arrange() {
    const { layers, draws, reserve } = this.data;
    const wiping = Boolean(this.view.wiping) && layers.length > 1;
    const groups = wiping ? [layers.slice(0, 2)] : layers.map(layer => [layer]);
    const signature = JSON.stringify(groups.map(group => group.map(layer => layer.name)));
    if (signature !== this.signature) {
      this.signature = signature;
      this.panes = groups.map(group => this.makePane(group));
      this.root.querySelector(".panes").replaceChildren(...this.panes.map(pane => pane.element));
    }
    for (const [index, pane] of this.panes.entries()) {
      const { canvas } = Object.assign(pane, { layers: groups[index] });
      canvas.style.aspectRatio = clamp(this.width / this.height, 0.5, 3);
      canvas.style.maxHeight = `max(16rem, 100vh - ${reserve / 16}rem)`;
    }
    Object.assign(this.buttons.wipe, { hidden: layers.length < 2, ariaPressed: wiping });
    Object.assign(this.buttons.draw, { hidden: !draws, ariaPressed: this.drawing });
    this.redraw();
  }

  makePane(layers) {
    const canvas = element("canvas", { role: "img", ariaLabel: layers.map(layer => layer.name).join(" | ") });
    const values = layers.map(() => element("output"));
    const label = (layer, index) => element("span", { className: "label" }, element("b", {}, layer.name), values[index]);
    const labels = element("div", { className: "labels" }, ...layers.map(label));
    const pane = { layers, canvas, values, element: element("div", { className: "pane" }, labels, canvas) };
    canvas.onpointerdown = event => this.press(pane, event);
    canvas.onpointermove = event => this.move(pane, event);
    canvas.onpointerup = canvas.onpointercancel = event => this.release(event);
    canvas.onpointerleave = event => event.pointerType === "mouse" && this.hover(null);
    canvas.addEventListener("wheel", event => this.wheel(event), { passive: false });
    return pane;
  }

  // Geometry. A zoom is in CSS pixels for each pixel of the image.

  get size() {
    return this.panes[0].canvas.getBoundingClientRect();
  }

  get fittingZoom() {
    return Math.min(this.size.width / this.width, this.size.height / this.height);
  }

  get zoom() {
    return this.view.zoom ?? this.fittingZoom;
  }

  // Where the image's corner lies on the canvas. The view is first moved so that it does not leave the image.
  get origin() {
    const { zoom, size, view } = this;
    const within = (at, length, shown) => Math.max(shown / 2, Math.min(at, length - shown / 2));
    view.x = within(view.x, this.width, size.width / zoom);
    view.y = within(view.y, this.height, size.height / zoom);
    return { x: size.width / 2 - view.x * zoom, y: size.height / 2 - view.y * zoom };
  }

  get shownWidth() {
    return Math.min(this.size.width, this.width * this.zoom);
  }

  get divider() {
    return this.view.divider * this.shownWidth;
  }

  position(event) {
    const { left, top } = event.target.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  }

  pixelAt({ x, y }) {
    const { origin, zoom } = this;
    const [column, row] = [Math.floor((x - origin.x) / zoom), Math.floor((y - origin.y) / zoom)];
    const pixel = { x: clamp(column, 0, this.width - 1), y: clamp(row, 0, this.height - 1) };
    return { ...pixel, inside: pixel.x === column && pixel.y === row };
  }

  zoomBy(factor, around) {
    const { zoom, size, view, fittingZoom } = this;
    if (!around && view.zoom === null) Object.assign(view, this.point);
    const next = clamp(zoom * factor, Math.min(fittingZoom, zoom), Math.max(MOST_ZOOM, fittingZoom));
    if (around) {
      view.x += (around.x - size.width / 2) * (1 / zoom - 1 / next);
      view.y += (around.y - size.height / 2) * (1 / zoom - 1 / next);
    }
    view.zoom = factor < 1 && next <= fittingZoom ? null : next;
  }

  panBy(x, y) {
    this.view.x -= x / this.zoom;
    this.view.y -= y / this.zoom;
  }

  // Input

  wheel(event) {
    // A picture that is shown whole lets the page scroll down, and back up to it.
    const scrolling = event.deltaY > 0 || this.size.top < 100;
    if (this.view.zoom === null && scrolling && !event.ctrlKey) return;
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 4 : 1);
    this.zoomBy(2 ** clamp(-pixels / 200, -1, 1), this.position(event));
    this.redraw();
  }

  press(pane, event) {
    if (event.button > 1) return;
    const start = this.position(event);
    pane.canvas.setPointerCapture(event.pointerId);
    this.pointers.set(event.pointerId, start);
    const divider = pane.layers.length > 1 && Math.abs(start.x - this.divider) < HANDLE_PIXELS;
    const tool = divider ? "wipe" : this.drawing && !event.button && !event.shiftKey ? "draw" : "pan";
    this.gesture = this.pointers.size > 1 ? { tool: "pinch", moved: true } : { tool, start, moved: false };
    this.rectangle = null;
  }

  move(pane, event) {
    const [now, before] = [this.position(event), this.pointers.get(event.pointerId)];
    if (before) this.drag(event.pointerId, before, now);
    const divider = pane.layers.length > 1 && Math.abs(now.x - this.divider) < HANDLE_PIXELS;
    pane.canvas.style.cursor = divider ? "ew-resize" : "";
    this.hover(this.pointers.size > 1 ? null : this.pixelAt(now));
  }

  drag(id, before, now) {
    const { gesture } = this;
    gesture.moved ||= Math.hypot(now.x - gesture.start.x, now.y - gesture.start.y) > CLICK_PIXELS;
    if (!gesture.moved) return;
    const other = [...this.pointers].find(([key]) => key !== id)?.[1];
    this.pointers.set(id, now);
    if (other) {
      const distance = ({ x, y }) => Math.hypot(x - other.x, y - other.y) || 1;
      this.panBy((now.x - before.x) / 2, (now.y - before.y) / 2);
      this.zoomBy(distance(now) / distance(before), { x: (now.x + other.x) / 2, y: (now.y + other.y) / 2 });
    } else if (gesture.tool === "wipe") {
      this.view.divider = clamp(now.x / this.shownWidth, 0, 1);
    } else if (gesture.tool === "draw") {
      const [from, to] = [this.pixelAt(gesture.start), this.pixelAt(now)];
      const [xs, ys] = [[from.x, to.x].map(x => x + this.left), [from.y, to.y].map(y => y + this.top)];
      this.rectangle = [Math.min(...xs), Math.min(...ys), Math.max(...xs) + 1, Math.max(...ys) + 1];
    } else {
      this.panBy(now.x - before.x, now.y - before.y);
    }
  }

  release(event) {
    if (!this.pointers.delete(event.pointerId)) return;
    const pixel = this.pixelAt(this.position(event));
    if (event.type === "pointercancel") {
      this.rectangle = null;
    } else if (this.rectangle) {
      this.send("rectangle", this.rectangle);
      this.rectangle = null;
    } else if (!this.gesture.moved && pixel.inside) {
      this.send("click", [pixel.x + this.left, pixel.y + this.top]);
      this.hover(pixel);
    }
    this.redraw();
  }

  // Values are fetched for one pixel at a time; a pointer that has moved on meanwhile skips those between.
  async hover(pixel) {
    this.hovered = pixel?.inside ? pixel : null;
    this.redraw();
    if (this.fetching) return;
    this.fetching = true;
    for (let asked; asked !== this.hovered; ) {
      asked = this.hovered;
      const value = ({ token }) =>
        fetch(`${SERVER}${token}/value/${asked.x}/${asked.y}`).then(reply => reply.json()).catch(() => "");
      const fill = pane => pane.layers.map(async (one, index) => (pane.values[index].value = asked ? await value(one) : ""));
      await Promise.all(this.panes.flatMap(fill));
    }
    this.fetching = false;
  }

  // Drawing

  redraw() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      if (!this.size.width) return;
      const complete = this.panes.map(pane => this.paint(pane)).every(Boolean);
      const { hovered, zoom, rectangle } = this;
      const parts = [`${+(100 * zoom).toPrecision(3)}%`];
      if (hovered) parts.push(`(${hovered.x + this.left}, ${hovered.y + this.top})`);
      if (rectangle) parts.push(`${rectangle[2] - rectangle[0]}×${rectangle[3] - rectangle[1]}`);
      if (!hovered) parts.push(`Scroll or pinch to zoom, drag to ${this.drawing ? "cut a hole" : "pan"}.`);
      this.root.querySelector(".status").value = parts.join(" · ");
      this.root.ariaBusy = !complete;
    });
  }

  paint({ canvas, layers }) {
    const { size, view } = this;
    canvas.width = Math.round(size.width * devicePixelRatio);
    canvas.height = Math.round(size.height * devicePixelRatio);
    // One finger scrolls the page past a picture on which it has nothing to do.
    canvas.style.touchAction = view.zoom === null && !this.drawing ? "pan-y" : "none";
    const context = canvas.getContext("2d");
    const complete = layers.map((layer, index) => {
      context.save();
      context.beginPath();
      context.rect(index * this.divider * devicePixelRatio, 0, canvas.width, canvas.height);
      context.clip();
      const drawn = this.paintLayer(context, layer);
      context.restore();
      return drawn;
    });
    context.scale(devicePixelRatio, devicePixelRatio);
    this.paintMarks(context);
    canvas.previousSibling.style.width = `max(${this.shownWidth}px, min(100%, 20rem))`;
    if (layers.length > 1) this.paintDivider(context);
    if (this.data.pixelSize) this.paintScaleBar(context, ...this.data.pixelSize);
    return complete.every(Boolean);
  }

  // When a layer's picture changes, the one before stays until the new one has arrived.
  paintLayer(context, { name, token }) {
    const complete = this.paintTiles(context, token, true);
    if (complete) this.view.painted[name] = token;
    else if (this.view.painted[name]) this.paintTiles(context, this.view.painted[name], false);
    return complete;
  }

  // Coarser tiles that have arrived stand in for those that have not. True once all have.
  paintTiles(context, token, fetching) {
    const [zoom, origin, { width, height }] = [this.zoom * devicePixelRatio, this.origin, context.canvas];
    const [left, top] = [origin.x * devicePixelRatio, origin.y * devicePixelRatio];
    const coarsest = Math.max(0, Math.ceil(Math.log2(Math.max(this.width, this.height) / this.data.tile)));
    const wanted = clamp(Math.round(-Math.log2(zoom) - 0.25), 0, coarsest);
    context.imageSmoothingEnabled = zoom < 1;
    let complete = true;
    for (let level = fetching ? coarsest : wanted; level >= wanted; level--) {
      const [side, needed] = [this.data.tile << level, fetching && (level === wanted || level === coarsest)];
      const first = start => Math.max(0, Math.floor(-start / zoom / side));
      for (let row = first(top); row * side < Math.min(this.height, (height - top) / zoom); row++) {
        for (let column = first(left); column * side < Math.min(this.width, (width - left) / zoom); column++) {
          const tile = this.tile(`${token}/tile/${level}/${column}/${row}`, needed);
          const across = at => Math.round(left + zoom * Math.min(at * side, this.width));
          const down = at => Math.round(top + zoom * Math.min(at * side, this.height));
          const [x, y] = [across(column), down(row)];
          if (tile) context.drawImage(tile, x, y, across(column + 1) - x, down(row + 1) - y);
          else if (level === wanted) complete = false;
        }
      }
    }
    return complete;
  }

  tile(path, needed) {
    if (needed && !this.tiles.has(path)) {
      const retry = () => setTimeout(() => (this.tiles.delete(path), this.redraw()), RETRY_MILLISECONDS);
      this.tiles.set(path, element("img", { onload: () => this.redraw(), onerror: retry, src: SERVER + path }));
      if (this.tiles.size > MOST_TILES) this.tiles.delete(this.tiles.keys().next().value);
    }
    const image = this.tiles.get(path);
    return image?.complete && image.naturalWidth ? image : null;
  }

  paintMarks(context) {
    const { origin, zoom, point, hovered, rectangle, left, top } = this;
    const outline = ([x0, y0, x1, y1], colour, fill = "transparent") => {
      const sides = [origin.x + (x0 - left) * zoom, origin.y + (y0 - top) * zoom, (x1 - x0) * zoom, (y1 - y0) * zoom];
      Object.assign(context, { strokeStyle: colour, fillStyle: fill, lineWidth: 2 });
      context.fillRect(...sides);
      context.strokeRect(...sides);
    };
    for (const box of this.data.outlines) outline(box, SKY);
    if (rectangle) outline(rectangle, "white", `${MAGENTA}99`);
    if (hovered && zoom >= 6) outline([hovered.x + left, hovered.y + top, hovered.x + left + 1, hovered.y + top + 1], SKY);
    for (const marks of this.data.marks) this.paintRings(context, marks);
    if (!point) return;
    context.beginPath();
    context.arc(origin.x + point.x * zoom, origin.y + point.y * zoom, Math.max(6, 0.8 * zoom), 0, 2 * Math.PI);
    for (const [strokeStyle, lineWidth] of [["white", 4], [BLUE, 2]]) Object.assign(context, { strokeStyle, lineWidth }).stroke();
  }

  paintRings(context, { points, colour, radius, numbered_from: first }) {
    const { origin, zoom, left, top, size } = this;
    const reach = Math.max(radius * zoom, first === null ? 1 : 7);
    Object.assign(context, { strokeStyle: colour, fillStyle: colour, lineWidth: Math.min(reach / 2, 2.5) });
    Object.assign(context, { font: "bold 0.9rem sans-serif", textAlign: "left" });
    points.forEach(([column, row], index) => {
      const [x, y] = [origin.x + (column - left + 0.5) * zoom, origin.y + (row - top + 0.5) * zoom];
      if (x < -reach || y < -reach || x > size.width + reach || y > size.height + reach) return;
      if (reach < 2) return context.fillRect(x - reach, y - reach, 2 * reach, 2 * reach);
      context.beginPath();
      context.arc(x, y, reach, 0, 2 * Math.PI);
      context.stroke();
      if (first !== null) context.fillText(first + index, x + 0.8 * reach, y - 0.8 * reach);
    });
  }

  paintDivider(context) {
    const [x, y] = [this.divider, this.size.height / 2];
    Object.assign(context, { fillStyle: "white", shadowColor: "black", shadowBlur: 3 });
    context.fillRect(x - 1, 0, 2, 2 * y);
    context.beginPath();
    context.arc(x, y, 14, 0, 2 * Math.PI);
    context.fill();
    Object.assign(context, { fillStyle: "#333", shadowBlur: 0, font: "bold 16px sans-serif", textAlign: "center" });
    context.fillText("‹ ›", x, y + 5);
  }

  paintScaleBar(context, pixelWidth, unit) {
    const { origin, zoom, size } = this;
    const most = ((this.shownWidth / 4) * pixelWidth) / zoom;
    const decade = 10 ** Math.floor(Math.log10(most));
    const length = decade * [5, 2, 1].find(digit => digit * decade <= most);
    const [x, y] = [Math.max(origin.x, 0) + 12, Math.min(origin.y + this.height * zoom, size.height) - 14];
    Object.assign(context, { fillStyle: "white", shadowColor: "black", shadowBlur: 4, textAlign: "left" });
    context.font = `bold ${getComputedStyle(this.root).fontSize} sans-serif`;
    context.fillRect(x, y, (length / pixelWidth) * zoom, 4);
    context.fillText(`${+length.toPrecision(1)} ${unit}`, x, y - 6);
  }
}

export default function ({ parentElement, data, setTriggerValue }) {
  const root = parentElement.querySelector(".viewer");
  (root.viewer ??= new Viewer(root)).update(data, setTriggerValue);
}
