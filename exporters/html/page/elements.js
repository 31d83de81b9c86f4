// Making elements. Text only ever becomes a text node, so no name from a model is read as markup.

const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  for (const child of children.flat()) {
    if (child) element.append(child);
  }
  return element;
}

// An attribute whose value is a function listens for that event. Empty children are left out.
const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function setChildren(element, ...children) {
  element.replaceChildren();
  fill(element, {}, children);
}

const quiet = (text) => html("span", { class: "quiet" }, text);
const badge = (tone, text = tone) => html("span", { class: `badge ${tone}` }, text);
const link = (text, click) => html("button", { class: "link", click }, text);
const card = (title, ...children) =>
  html("section", { class: "card" }, html("h3", {}, title), ...children);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// The first few of many, each as `show` makes it, with commas between.
function abridged(items, show = (item) => item) {
  const most = 40;
  const parts = items.slice(0, most).flatMap((item, index) => [index && ", ", show(item)]);
  return items.length > most ? [...parts, `, and ${items.length - most} more`] : parts;
}

// A test of lower-case text for every word in a search box.
function searchIn(input) {
  const words = input.value.toLowerCase().split(/\s+/);
  return (text) => words.every((word) => text.includes(word));
}

// A list that makes only the rows in sight, so that its length costs nothing.
class List {
  // `show(item)` gives a row's contents. An item may have a `depth`, which indents it.
  constructor(element, rowHeight, { show, onSelect, onClick }) {
    Object.assign(this, { element, rowHeight, show, onSelect, onClick, items: [], index: 0 });
    this.sheet = element.appendChild(html("div", {}));
    element.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(element);
  }

  get selected() {
    return this.items[this.index];
  }

  setItems(items, index = 0) {
    this.items = items;
    this.sheet.style.height = `${items.length * this.rowHeight}px`;
    this.select(index);
  }

  select(index) {
    this.index = Math.max(0, Math.min(index, this.items.length - 1));
    const top = this.index * this.rowHeight;
    const least = top + this.rowHeight - this.element.clientHeight;
    this.element.scrollTop = Math.min(top, Math.max(least, this.element.scrollTop));
    this.draw();
    this.onSelect(this.selected);
  }

  draw() {
    const first = Math.floor(this.element.scrollTop / this.rowHeight);
    const count = Math.ceil(this.element.clientHeight / this.rowHeight) + 1;
    const inSight = this.items.slice(first, first + count);
    setChildren(this.sheet, inSight.map((item, offset) => this.makeRow(item, first + offset)));
  }

  makeRow(item, index) {
    const click = (event) => {
      this.select(index);
      this.onClick(item, event);
    };
    const attributes = { class: "row", role: "option", "aria-selected": index === this.index };
    const row = html("div", { ...attributes, click }, this.show(item));
    row.style.top = `${index * this.rowHeight}px`;
    row.style.height = `${this.rowHeight}px`;
    row.style.paddingLeft = `${8 + 14 * (item.depth ?? 0)}px`;
    return row;
  }
}

const twist = (canOpen, isOpen) =>
  html("span", { class: "twist" }, canOpen && (isOpen ? "▾" : "▸"));
