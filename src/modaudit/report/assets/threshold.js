// The threshold control. It chooses among stops that were measured, and computes no figure.
const SIDES = {
  harmful: { title: "Harmful posts caught", worst: "Lowest", better: 1, rate: "Recall", target: "Recall of at least", goal: "recall>=" },
  harmless: { title: "Harmless posts flagged", worst: "Highest", better: -1, rate: "False positives", target: "False positives of at most", goal: "fpr<=" },
};
const inPercent = (share) => (100 * share).toFixed(1);
const count = (rows) => rows.toLocaleString("en");

// Of the stops that meet the target, the one that does best on the other label, and then on this one.
function stopFor({ stops, overall }, posts, target) {
  const other = posts === "harmful" ? "harmless" : "harmful";
  const merit = (side, stop) => SIDES[side].better * (overall[side]?.at[stop] ?? 0);
  const meeting = [...stops.keys()].filter((stop) => merit(posts, stop) >= SIDES[posts].better * target - 1e-9);
  return meeting.sort((a, b) => merit(other, b) - merit(other, a) || (overall[other] ? 1 : -1) * (merit(posts, b) - merit(posts, a)))[0];
}

function groupTable(posts, groups, stop) {
  const { title, worst, better } = SIDES[posts], table = make("table");
  const [named] = groups.filter((group) => group.nameable).sort((a, b) => better * (a.at[stop] - b.at[stop]) || b.n - a.n);
  table.createCaption().append(make("strong", { textContent: title }));
  if (named && new Set(groups.filter((group) => group.nameable).map((group) => group.at[stop])).size > 1) {
    table.caption.append(make("span", { className: "extreme", textContent: `${worst} of the larger groups: ${named.value}, ${inPercent(named.at[stop])}% (${count(named.n)} rows)` }));
  }
  const headers = [["Group", "words"], ["Rows", ""], ["0 to 100", "moves"], ["Was", ""], ["Now", ""]];
  table.createTHead().insertRow().append(...headers.map(([textContent, className]) => make("th", { scope: "col", textContent, className })));
  const body = table.createTBody();
  for (const { value, n, now, at } of groups) {
    const change = better * (at[stop] - now), track = make("div", { className: `track ${change > 0 ? "gain" : change < 0 ? "loss" : ""}` });
    track.style.cssText = `--audited: ${100 * now}%; --moved: ${100 * at[stop]}%`;
    const row = body.insertRow();
    for (const content of [value, count(n), track, inPercent(now), inPercent(at[stop])]) row.insertCell().append(content);
    row.firstChild.className = "words";
  }
  return table;
}

function threshold(panel, { sliders }) {
  const [controls, figures, outcome, goal, sides] = [".controls", ".figures", ".outcome", ".goal", ".sides"].map((name) => panel.querySelector(name));
  const columns = unique(sliders.flatMap(({ groups }) => groups.map((group) => group.column)));
  const moderator = choice(controls, "Moderator", sliders.map((sweep) => sweep.moderator), aim);
  const column = choice(controls, "Slice", columns, show);
  column.value = groupColumn(columns);
  column.parentNode.hidden = !columns.length;
  const side = choice(controls, "Target", ["harmless", "harmful"].filter((posts) => sliders.some(({ overall }) => overall[posts])), aim, (posts) => SIDES[posts].target);
  const target = control(controls, "", make("input", { type: "number", min: 0, max: 100, step: "any", placeholder: "such as 10", ariaLabel: "Target in percent" }), aim);
  target.after("%");
  const slider = control(controls, "Threshold", make("input", { type: "range", min: 0 }), () => {
    target.value = outcome.textContent = "";
    show();
  });
  slider.parentNode.className = "wide";
  const chosen = () => sliders[moderator.selectedIndex];

  function aim() {
    const sweep = chosen(), share = target.valueAsNumber / 100, valid = share >= 0 && share <= 1;
    const stop = valid && sweep.overall[side.value] ? stopFor(sweep, side.value, share) : undefined;
    slider.max = sweep.stops.length - 1;
    slider.value = stop ?? sweep.start;
    if (share >= 1e-6 && share < 1) goal.textContent = SIDES[side.value].goal + Number(share.toPrecision(10));
    if (!valid) outcome.textContent = target.value || target.validity.badInput ? "Type a percentage from 0 to 100." : "";
    else if (!sweep.overall[side.value]) outcome.textContent = `There are too few ${side.value} rows to aim at that.`;
    else if (stop === undefined) outcome.textContent = "No threshold meets that target, since rows with no score stay as they are.";
    else if (stop === sweep.stops.length - 1) outcome.textContent = "That target is met by flagging nothing, and no threshold does better within it.";
    else outcome.textContent = "This is the best stop that meets the target on these rows.";
    show();
  }

  function show() {
    const { stops, overall, groups } = chosen(), stop = slider.valueAsNumber;
    const rates = Object.entries(overall).map(([posts, { texts, now }]) => {
      const line = make("span");
      line.append(` ${SIDES[posts].rate} `, make("strong", { textContent: texts[stop] }), texts[stop] === now ? "." : `, was ${now}.`);
      return line;
    });
    slider.ariaValueText = stops[stop] ?? "above every score";
    figures.replaceChildren("Threshold ", make("strong", { className: "stop", textContent: slider.ariaValueText }), ".", ...rates);
    sides.replaceChildren(...Object.keys(SIDES).flatMap((posts) => {
      const shown = groups.filter((group) => group.column === column.value && group.posts === posts);
      return shown.length ? [groupTable(posts, shown, stop)] : [];
    }));
  }
  aim();
}
