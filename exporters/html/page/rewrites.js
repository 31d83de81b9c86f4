// The list of rewrites, and the one in question. A row stands for one rewrite, or for a group:
// the same rule for the same reason.

const RISKS = ["high", "low", "exact"];
const openGroups = new Set();

const rankedRewrites = [...model.rewrites].sort((a, b) =>
  RISKS.indexOf(a.risk) - RISKS.indexOf(b.risk) ||
  (b.status === "pending") - (a.status === "pending") ||
  errorOf(b) - errorOf(a));

// Earlier decisions keep apart, so that answering for a group does not overturn them.
const groupKey = ({ rule, risk, reason, filed }) => [rule, risk, filed.status, reason].join("\n");

function statusOf({ members }) {
  const status = members[0].status;
  return members.every((member) => member.status === status) ? status : "mixed";
}

function filteredGroups() {
  const matches = searchIn(byId("rewrite-search"));
  const [risk, status] = [byId("risk").value, byId("status").value];
  const groups = new Map();
  for (const rewrite of rankedRewrites) {
    if (risk && rewrite.risk !== risk) continue;
    if (status && rewrite.status !== status) continue;
    if (!matches(rewrite.searched)) continue;
    const key = groupKey(rewrite);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(rewrite);
  }
  return groups;
}

function rewriteRows() {
  return [...filteredGroups()].flatMap(([key, members]) => {
    const isOpen = members.length > 1 && openGroups.has(key);
    const within = isOpen ? members.map((member) => ({ key, members: [member], depth: 1 })) : [];
    return [{ key, members, isOpen }, ...within];
  });
}

function showRewriteRow(row) {
  const [first] = row.members;
  const isGroup = row.members.length > 1;
  const place = isGroup ? counted(row.members.length, "place") : first.root;
  const facts = [first.error && `error ${first.error}`, row.depth ? first.id : place];
  return [
    twist(isGroup, row.isOpen),
    html("div", { class: "text" },
      html("div", {}, row.depth ? first.root : first.rule),
      html("div", { class: "quiet" }, facts.filter(Boolean).join(" · "))),
    badge(statusOf(row)),
  ];
}

function toggleGroup(row) {
  if (!row) return;
  if (!openGroups.delete(row.key)) openGroups.add(row.key);
  const rows = rewriteRows();
  rewriteList.setItems(rows, rows.findIndex(({ key }) => key === row.key));
}

function goToRewrite(rewrite) {
  for (const id of ["rewrite-search", "risk", "status"]) byId(id).value = "";
  openGroups.add(groupKey(rewrite));
  showView("rewrites");
  const rows = rewriteRows();
  rewriteList.setItems(rows, rows.findLastIndex(({ members }) => members[0] === rewrite));
}

const rewriteLink = (rewrite) => link(rewrite.rule, () => goToRewrite(rewrite));

// Rows keep their places, even where the filter would now hide them, so that a slip can be undone.
function decide(status) {
  const { items, index, selected } = rewriteList;
  if (!selected) return;
  for (const rewrite of selected.members) {
    const needsNoAcceptance = status === "accepted" && rewrite.filed.status === "applied";
    rewrite.status = needsNoAcceptance ? "applied" : status;
  }
  const next = items.findIndex((row, at) =>
    at > index && row.members.some((member) => member.status === "pending"));
  rewriteList.select(next < 0 ? index : next);
  showProgress();
}

function undoDecision() {
  for (const rewrite of rewriteList.selected?.members ?? []) Object.assign(rewrite, rewrite.filed);
  rewriteList.select(rewriteList.index);
  showProgress();
}

function decisionControls({ members }) {
  const suffix = members.length > 1 ? ` all ${members.length}` : "";
  const button = (id, status, label) =>
    html("button", { id, class: status, click: () => decide(status) }, label + suffix);
  const input = (event) => {
    for (const rewrite of members) rewrite.comment = event.target.value;
    showProgress();
  };
  const comment = { id: "comment", placeholder: "Comment", "aria-label": "Comment", input };
  return html("div", { class: "line" },
    members[0].filed.status !== "applied" && button("accept", "accepted", "Accept"),
    button("reject", "rejected", "Reject"),
    html("button", { id: "undo", click: undoDecision }, "Undo"),
    html("input", { ...comment, value: members[0].comment }));
}

function evidenceOf({ error, cosine, note }) {
  const figure = (title, text) => card(title, html("p", { class: "figure" }, text));
  if (error === null && !note) return null;
  return html("div", { class: "columns" },
    error !== null && [figure("Largest absolute error", error), figure("Cosine", cosine)],
    note && card(error === null ? "No evidence" : "Note", note));
}

function beforeCard(rewrite) {
  return card("Before",
    drawDiagram(rewrite, "before"),
    rewrite.was && html("pre", {}, rewrite.was),
    html("p", {},
      quiet(`${counted(rewrite.replaced.length, "node")}: `),
      html("code", {}, abridged(rewrite.replaced))));
}

function afterCard(rewrite) {
  const { nodes, followers } = rewrite;
  if (rewrite.filed.status === "rejected") return card("After", "It is not in the graph.");
  return card("After",
    drawDiagram(rewrite, "after"),
    nodes.length && html("pre", {}, nodes.slice(0, 40).map(termOf).join("\n")),
    nodes.length &&
      html("p", {}, quiet(`${counted(nodes.length, "node")}: `), abridged(nodes, nodeLink)),
    followers.length &&
      html("p", {}, quiet("Rewritten further by "), abridged(followers, rewriteLink)),
    !nodes.length && !followers.length && quiet("No node of its own stands in the graph."));
}

function showRewrite(row) {
  const detail = byId("rewrite-detail");
  if (!row) {
    setChildren(detail, quiet(model.rewrites.length ? "No rewrite matches." : "No rewrites."));
    return;
  }
  const [first] = row.members;
  const warning = (text) => html("p", { class: "warning" }, text);
  setChildren(detail,
    html("div", { class: "line" },
      html("h2", {}, first.rule),
      badge(first.risk, first.risk === "exact" ? "exact" : `${first.risk} risk`),
      badge(statusOf(row)),
      first.reviewer && !isChanged(first) && quiet(`by ${first.reviewer}`),
      html("code", { class: "quiet" }, first.id)),
    html("p", {}, first.reason),
    row.members.some((member) => member.edited) &&
      warning("Its nodes have been edited since it was accepted."),
    row.members.length > 1 && html("p", {},
      quiet(`The same in ${row.members.length} places. Shown is the `),
      quiet(first.error === null ? "first. " : "one with the largest error. "),
      link(row.isOpen ? "Close the group" : "Open the group", () => toggleGroup(row))),
    decisionControls(row),
    evidenceOf(first),
    html("div", { class: "columns" }, beforeCard(first), afterCard(first)));
}

const rewriteList = new List(byId("rewrite-list"), 50, {
  show: showRewriteRow,
  onSelect: showRewrite,
  onClick: (row, event) => event.target.matches(".twist") && toggleGroup(row),
});
