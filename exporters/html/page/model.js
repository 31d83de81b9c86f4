// The data that data.c wrote, linked up, and the reviewer's decisions on it.

const model = JSON.parse(byId("data").textContent);
const rewriteById = new Map(model.rewrites.map((rewrite) => [rewrite.id, rewrite]));

function linkRewrites() {
  const lastAtRoot = new Map();
  for (const rewrite of model.rewrites) {
    Object.assign(rewrite, { nodes: [], followers: [], root: rewrite.replaced.at(-1) ?? "" });
    rewrite.searched = [rewrite.id, rewrite.rule, rewrite.reason, ...rewrite.replaced]
      .join(" ").toLowerCase();
    if (rewrite.edited) rewrite.status = "pending";
    rewrite.filed = { status: rewrite.status, comment: rewrite.comment };
    if (rewrite.status === "rejected") continue;
    // A replacement inherits its root's id, so a later rewrite of that id is built on it.
    for (const id of rewrite.replaced) lastAtRoot.get(id)?.followers.push(rewrite);
    lastAtRoot.set(rewrite.root, rewrite);
  }
}

function linkNodes() {
  const valueAt = (index) => model.values[index] ?? null;
  for (const value of model.values) value.readers = [];
  for (const part of [model, ...model.nodes]) {
    part.inputs = part.inputs.map(valueAt);
    part.outputs = part.outputs.map(valueAt);
  }
  for (const node of model.nodes) {
    node.rewrite = rewriteById.get(node.rewrite);
    node.rewrite?.nodes.push(node);
    for (const value of new Set(node.inputs)) value?.readers.push(node);
    for (const value of node.outputs.filter(Boolean)) value.producer = node;
    const names = [...node.inputs, ...node.outputs].map((value) => value?.name);
    node.searched = [node.id, node.op, ...names].join(" ").toLowerCase();
  }
}

linkRewrites();
linkNodes();

const isChanged = ({ status, comment, filed }) =>
  status !== filed.status || comment !== filed.comment;

// Only what was decided here, so that the file never takes back a colleague's decisions. The status
// "applied" decides nothing, and only carries a comment.
function decisions() {
  const reviewer = byId("reviewer").value.trim();
  return model.rewrites.filter(isChanged).map(({ id, status, comment, filed }) =>
    ({ id, status: status === filed.status ? "applied" : status, comment, reviewer }));
}

// No evidence, or an error that is not finite, ranks above every number.
function errorOf(rewrite) {
  const error = Number(rewrite.error ?? NaN);
  return Number.isNaN(error) ? Number.MAX_VALUE : error;
}
