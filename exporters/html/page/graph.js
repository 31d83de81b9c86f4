// The whole graph as a tree of name scopes, and the node in question.

const DEEPEST_SCOPE = 12;

// "/encoder/layer.0/Add" has its scopes between slashes, and "encoder.0.add" between dots.
function pathOf({ id }) {
  const path = id.split(id.includes("/") ? "/" : ".").filter(Boolean);
  const name = path.splice(Math.min(path.length - 1, DEEPEST_SCOPE)).join("/");
  return { path, name: name || id };
}

const newScope = (name) => ({ name, scopes: new Map(), children: [], nodes: [] });

function buildScopes(nodes, isOpen) {
  const top = newScope("");
  for (const node of nodes) {
    const { path, name } = pathOf(node);
    let scope = top;
    for (const part of path) {
      if (!scope.scopes.has(part)) {
        scope.scopes.set(part, { ...newScope(part), isOpen });
        scope.children.push(scope.scopes.get(part));
      }
      scope = scope.scopes.get(part);
      scope.nodes.push(node);
    }
    scope.children.push({ name, node });
  }
  return top;
}

let topScope = buildScopes(model.nodes, model.nodes.length < 200);

function scopeRows(scope = topScope, depth = 0) {
  return scope.children.flatMap((child) => {
    child.depth = depth;
    return child.isOpen ? [child, ...scopeRows(child, depth + 1)] : [child];
  });
}

function searchGraph() {
  const input = byId("node-search");
  const matches = searchIn(input);
  topScope = buildScopes(model.nodes.filter((node) => matches(node.searched)), input.value !== "");
  nodeList.setItems(scopeRows());
}

function toggleScope(row) {
  if (!row || row.node) return;
  row.isOpen = !row.isOpen;
  nodeList.setItems(scopeRows(), nodeList.index);
}

function goToNode(node) {
  byId("node-search").value = "";
  topScope = buildScopes(model.nodes, false);
  let scope = topScope;
  for (const part of pathOf(node).path) {
    scope = scope.scopes.get(part);
    scope.isOpen = true;
  }
  showView("graph");
  const rows = scopeRows();
  nodeList.setItems(rows, rows.findIndex((row) => row.node === node));
}

const nodeLink = (node) => link(node.id, () => goToNode(node));
const isPending = (node) => node.rewrite?.status === "pending";

function termOf({ op, inputs, attrs }) {
  return `${op}(${[...inputs.map((value) => value?.name ?? "none"), ...attrs].join(", ")})`;
}

function showScopeRow({ name, node, nodes, isOpen }) {
  return [
    twist(!node, isOpen),
    html("div", { class: "text" }, name),
    (nodes ?? [node]).some(isPending) && badge("pending"),
    quiet(node ? node.op : counted(nodes.length, "node")),
  ];
}

function valueTable(title, values, describe) {
  const row = (value) => html("tr", {},
    html("td", {}, html("code", {}, value.name)),
    html("td", {}, html("code", { class: "quiet" }, value.detail)),
    html("td", {}, describe(value)));
  return card(title, html("table", {}, values.filter(Boolean).map(row)));
}

function originOf({ producer, constant }) {
  return producer ? [quiet("from "), nodeLink(producer)] : quiet(constant ? "constant" : "input");
}

const readersOf = ({ readers }) => readers.length && [quiet("to "), ...abridged(readers, nodeLink)];

function nodeDetail(node) {
  const { rewrite } = node;
  return [
    html("div", { class: "line" }, html("h2", {}, node.id), quiet(node.op)),
    node.within && quiet(`In a subgraph of ${node.within}`),
    rewrite && html("p", { class: "line" }, "Made by", rewriteLink(rewrite), badge(rewrite.status)),
    valueTable("Inputs", node.inputs, originOf),
    node.attrs.length && card("Attributes", html("pre", {}, node.attrs.join("\n"))),
    valueTable("Outputs", node.outputs, readersOf),
  ];
}

function scopeDetail({ name, nodes }) {
  const counts = new Map();
  for (const { op } of nodes) counts.set(op, (counts.get(op) ?? 0) + 1);
  const rows = [...counts].sort((a, b) => b[1] - a[1]).map(([op, count]) =>
    html("tr", {}, html("td", {}, op), html("td", {}, String(count))));
  return [
    html("div", { class: "line" }, html("h2", {}, name), quiet(counted(nodes.length, "node"))),
    card("Operators", html("table", {}, rows)),
    valueTable("The model's inputs", model.inputs.filter((value) => !value.constant), readersOf),
    valueTable("The model's outputs", model.outputs, originOf),
  ];
}

function showScopeOrNode(row) {
  const detail = row && (row.node ? nodeDetail(row.node) : scopeDetail(row));
  setChildren(byId("node-detail"), detail ?? quiet("No node matches."));
}

const nodeList = new List(byId("node-list"), 28, {
  show: showScopeRow,
  onSelect: showScopeOrNode,
  onClick: toggleScope,
});
