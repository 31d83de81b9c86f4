// Draws one side of a rewrite where Graphviz placed it.

const layouts = model.layouts.split("stop\n").slice(0, -1);
const POINTS_PER_INCH = 72;

// Reads Graphviz's `plain` format, which is in inches with y upwards.
function readLayout(text) {
  const layout = { boxes: [], arrows: [] };
  const points = (words) => words.map((word) => Number(word) * POINTS_PER_INCH);
  for (const line of text.split("\n")) {
    const [kind, ...words] = line.split(" ");
    if (kind === "graph") {
      [layout.width, layout.height] = points(words.slice(1));
    } else if (kind === "node") {
      const [x, y, width, height] = points(words.slice(1, 5));
      layout.boxes[Number(words[0])] = { x, y: layout.height - y, width, height };
    } else if (kind === "edge") {
      const curve = points(words.slice(3, 3 + 2 * Number(words[2])));
      layout.arrows.push(curve.map((value, index) => (index % 2 ? layout.height - value : value)));
    }
  }
  return layout;
}

function drawArrow(curve) {
  const [fromX, fromY, x, y] = curve.slice(-4);
  const degrees = (Math.atan2(y - fromY, x - fromX) * 180) / Math.PI;
  const transform = `translate(${x} ${y}) rotate(${degrees})`;
  return [
    svg("path", { d: `M${curve.slice(0, 2)} C${curve.slice(2)}` }),
    svg("path", { class: "head", d: "M-1,0 l-5,2.5 v-5 z", transform }),
  ];
}

// The end of a name says the most.
function shortened(text, room) {
  const characters = [...text];
  const most = Math.floor(room);
  return characters.length > most ? `…${characters.slice(1 - most).join("")}` : text;
}

function drawBox([isOperator, label, detail], { x, y, width, height }) {
  const frame = { x: x - width / 2, y: y - height / 2, width, height, rx: isOperator ? 5 : 13 };
  const room = width - 10;
  return svg("g", { class: isOperator ? "operator" : "value" },
    svg("title", {}, `${label}\n${detail}`),
    svg("rect", frame),
    svg("text", { x, y: detail ? y - 2 : y + 4 }, shortened(label, room / 7.3)),
    detail && svg("text", { x, y: y + 12, class: "detail" }, shortened(detail, room / 6.1)));
}

// `side` is "before" or "after". Gives null where there is no picture.
function drawDiagram(rewrite, side) {
  const diagram = rewrite[side];
  if (!diagram || !layouts[diagram.layout]) return null;
  const { width, height, boxes, arrows } = readLayout(layouts[diagram.layout]);
  const size = { width: width + 4, height: height + 4 };
  const viewBox = `-2 -2 ${size.width} ${size.height}`;
  return svg("svg", { ...size, viewBox, class: side, role: "img", "aria-label": side },
    arrows.flatMap(drawArrow),
    diagram.boxes.map((box, index) => drawBox(box, boxes[index])));
}
