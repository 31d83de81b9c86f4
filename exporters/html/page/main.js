// The frame of the page: summary, views, keys and saving.

const stem = model.title.replace(/\.ya?ml$/i, "");
let savedText = decisionsText();

function decisionsText() {
  return `${JSON.stringify({ decisions: decisions() }, null, 2)}\n`;
}

function showView(shown) {
  for (const view of ["rewrites", "graph"]) {
    byId(view).hidden = view !== shown;
    byId(`show-${view}`).setAttribute("aria-pressed", view === shown);
  }
}

function showSummary() {
  document.title = `Review of ${model.title}`;
  byId("title").textContent = model.title;
  const origin = model.source ? `From ${model.source} (${model.format}): ` : "";
  const before = model.sourceNodes ? `${model.sourceNodes.toLocaleString("en")} → ` : "";
  const sizes = [counted(model.nodes.length, "node"), counted(model.rewrites.length, "rewrite")];
  byId("summary").textContent = origin + before + sizes.join(", ");
}

function showProgress() {
  const counts = ["accepted", "rejected", "pending"].map((status) =>
    [status, model.rewrites.filter((rewrite) => rewrite.status === status).length]);
  byId("counts").textContent = counts.map(([status, count]) => `${count} ${status}`).join(" · ");
  setChildren(byId("bar"), counts.map(([status, count]) =>
    html("div", { class: status, style: `flex: ${count}` })));
  const count = decisions().length;
  byId("save").disabled = count === 0;
  byId("save").textContent = count ? `Save ${counted(count, "decision")}` : "Save decisions";
}

function shellWord(text) {
  return /^[\w.][\w.+-]*$/.test(text) ? text : `'./${text.replaceAll("'", "'\\''")}'`;
}

function save() {
  if (byId("save").disabled) return;
  savedText = decisionsText();
  const name = `${stem}.decisions.json`;
  const address = URL.createObjectURL(new Blob([savedText], { type: "application/json" }));
  html("a", { href: address, download: name }).click();
  const command = `mdconvert review ${shellWord(model.title)} --decisions ${shellWord(name)}`;
  setChildren(byId("notice"), "To apply the saved file: ", html("code", {}, command));
  byId("notice").hidden = false;
}

function keyActions() {
  const isGraph = byId("rewrites").hidden;
  const list = isGraph ? nodeList : rewriteList;
  const down = () => list.select(list.index + 1);
  const up = () => list.select(list.index - 1);
  const everywhere = {
    j: down,
    k: up,
    ArrowDown: down,
    ArrowUp: up,
    o: () => (isGraph ? toggleScope : toggleGroup)(list.selected),
    "/": () => byId(isGraph ? "node-search" : "rewrite-search").focus(),
    g: () => showView(isGraph ? "rewrites" : "graph"),
    s: save,
  };
  return isGraph ? everywhere : {
    ...everywhere,
    a: () => decide("accepted"),
    r: () => decide("rejected"),
    u: undoDecision,
    c: () => byId("comment")?.focus(),
  };
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input, select")) {
    if (event.key === "Enter" || event.key === "Escape") event.target.blur();
    return;
  }
  const action = keyActions()[event.key];
  // A key that is held down must not sign off one rewrite after another.
  if (!action || (event.repeat && "ars".includes(event.key))) return;
  event.preventDefault();
  action();
}

document.addEventListener("keydown", onKey);
window.addEventListener("beforeunload", (event) => {
  if (decisionsText() !== savedText) event.preventDefault();
});
byId("save").addEventListener("click", save);
byId("show-rewrites").addEventListener("click", () => showView("rewrites"));
byId("show-graph").addEventListener("click", () => showView("graph"));
byId("node-search").addEventListener("input", searchGraph);
byId("rewrite-search").addEventListener("input", () => rewriteList.setItems(rewriteRows()));
for (const id of ["risk", "status"]) {
  byId(id).addEventListener("change", (event) => {
    rewriteList.setItems(rewriteRows());
    event.target.blur();
  });
}

showSummary();
showProgress();
rewriteList.setItems(rewriteRows());
nodeList.setItems(scopeRows());
