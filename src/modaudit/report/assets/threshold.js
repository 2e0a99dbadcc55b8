// The threshold control. It chooses among stops that were measured, and computes no figure.
const SIDES = {
  harmful: { title: "Harmful posts caught", worst: "Lowest", better: 1, target: "Catch at least", goal: "recall>=" },
  harmless: { title: "Harmless posts flagged", worst: "Highest", better: -1, target: "Wrongly flag at most", goal: "fpr<=" },
};
const inPercent = (perMille) => (perMille / 10).toFixed(1);

// Of the stops that meet the target, the one that does best on the other label, and then on this one.
function stopFor({ stops, overall }, posts, target) {
  const other = posts === "harmful" ? "harmless" : "harmful";
  const merit = (side, stop) => SIDES[side].better * (overall[side]?.at[stop] ?? 0);
  const meeting = [...stops.keys()].filter((stop) => merit(posts, stop) >= SIDES[posts].better * target - 1e-9);
  return meeting.sort((a, b) => merit(other, b) - merit(other, a) || (overall[other] ? 1 : -1) * (merit(posts, b) - merit(posts, a)))[0];
}

// The measured threshold that is nearest to a typed one, and its stop.
function nearest({ stops, typed }, threshold) {
  const known = [...Object.entries(typed), ...stops.map((text, stop) => [text, stop]).filter(([text]) => text)];
  return known.sort(([a], [b]) => Math.abs(a - threshold) - Math.abs(b - threshold))[0];
}

function groupTable(posts, groups, stop) {
  const { title, worst, better } = SIDES[posts], table = make("table");
  const [named] = groups.filter((group) => group.nameable).sort((a, b) => better * (a.at[stop] - b.at[stop]) || b.n - a.n);
  table.createCaption().append(make("strong", {}, `${title}, in percent`));
  if (named && new Set(groups.filter((group) => group.nameable).map((group) => group.at[stop])).size > 1) {
    table.caption.append(make("span", { className: "extreme" }, `${worst} of the larger groups: ${named.value}, ${inPercent(named.at[stop])}% (${count(named.n)} posts)`));
  }
  const headers = [["Group", "words"], ["Posts", ""], ["0 to 100", "moves"], ["Was", ""], ["Now", ""]];
  table.createTHead().insertRow().append(...headers.map(([title, className]) => make("th", { className }, title)));
  const body = table.createTBody();
  for (const { value, n, now, at, rows } of groups) {
    const change = better * (at[stop] - now), track = make("div", { className: `track ${change > 0 ? "gain" : change < 0 ? "loss" : ""}` });
    track.style.cssText = `--audited: ${now / 10}%; --moved: ${at[stop] / 10}%`;
    const row = body.insertRow(), name = make("a", { href: "#rows" }, value);
    name.dataset.rows = rows;
    for (const content of [name, count(n), track, inPercent(now), inPercent(at[stop])]) row.insertCell().append(content);
    row.firstChild.className = "words";
  }
  return table;
}

// A figure under its name. The name stays as the figure changes, since it explains itself.
function tile(holder, title) {
  const [figure, rows, was] = [make("strong"), make("span"), make("span", { className: "note" })];
  const element = holder.appendChild(make("div", {}, make("p", {}, title), figure, rows, was));
  return (measured, stop, counted) => {
    if (!(element.hidden = !measured)) [figure.textContent, rows.textContent, was.textContent] = [measured.texts[stop], counted(), `As audited: ${measured.now}`];
  };
}

function threshold(panel, { sliders }) {
  const [controls, figures, sides] = ["controls", "figures", "sides"].map((className) => make("div", { className }));
  const outcome = make("div", { className: "outcome" }), advice = make("div", { className: "caveat" });
  panel.append(controls, make("div", { className: "reading", role: "status" }, figures, outcome), advice, sides);
  panel.append(make("p", { className: "note on-paper" }, "Only the moderator, slice and threshold that are chosen above are printed."));
  const columns = unique(sliders.flatMap(({ groups }) => groups.map((group) => group.column)));
  const moderator = choice(controls, "Moderator", sliders.map((sweep) => sweep.moderator), aim);
  moderator.parentNode.hidden = sliders.length === 1;
  const field = control(controls, "Threshold", make("input", { type: "number", step: "any", className: "stop" }), type);
  const side = choice(controls, "Or a target", ["harmless", "harmful"].filter((posts) => sliders.some(({ overall }) => overall[posts])), aim, (posts) => SIDES[posts].target);
  const target = control(controls, "", make("input", { type: "number", min: 0, max: 100, step: "any", ariaLabel: "Target in percent" }), aim);
  target.after("%");
  const column = choice(controls, "Slice", columns, show);
  column.value = groupColumn(columns);
  column.parentNode.hidden = !columns.length;
  const slider = control(controls, "", make("input", { type: "range", min: 0, ariaLabel: "Move the threshold" }), () => {
    target.value = "";
    moveTo(slider.valueAsNumber, "");
  });
  slider.parentNode.className = "wide";
  const tiles = { harmful: tile(figures, "Recall, in percent"), harmless: tile(figures, "False positives, in percent") };
  const precisionTile = tile(figures, "Precision, in percent"), chosen = () => sliders[moderator.selectedIndex];

  function moveTo(stop, words) {
    slider.max = chosen().stops.length - 1;
    [slider.value, field.value, outcome.textContent] = [stop, chosen().stops[stop] ?? "", words];
    show();
  }

  function type() {
    target.value = "";
    if (!field.value) return void (outcome.textContent = "Type a threshold. The figures are still those of the last one.");
    const [measured, stop] = nearest(chosen(), field.valueAsNumber);
    slider.value = stop;
    outcome.textContent = Number(measured) === field.valueAsNumber ? "" : `${field.value} was not measured. These are the figures of the nearest threshold that was: ${measured}.`;
    show();
  }

  function aim() {
    const sweep = chosen(), share = target.valueAsNumber / 100, valid = share >= 0 && share <= 1;
    const stop = valid && sweep.overall[side.value] ? stopFor(sweep, side.value, share) : undefined;
    let words = "This is the best measured threshold that meets the target on these posts.";
    if (!valid) words = target.value || target.validity.badInput ? "Type a percentage from 0 to 100." : "";
    else if (!sweep.overall[side.value]) words = `There are too few ${side.value} posts to aim at that.`;
    else if (stop === undefined) words = "No threshold meets that target, since posts with no score stay as they are.";
    else if (stop === sweep.stops.length - 1) words = "That target is met by flagging nothing, and no threshold does better within it.";
    const goal = share >= 1e-6 && share < 1 ? SIDES[side.value].goal + Number(share.toPrecision(10)) : "fpr<=0.05";
    const instead = sweep.fitted ? [sweep.fitted] : ["For one that holds, fit it on other posts with ", make("code", {}, `--fit-threshold '${goal}'`), "."];
    advice.replaceChildren("A threshold that you pick here suits these very posts, and may miss your target on new ones. ", ...instead);
    moveTo(stop ?? sweep.start, words);
  }

  function show() {
    const { stops, overall, precision, groups } = chosen(), stop = slider.valueAsNumber;
    const flagged = (posts) => overall[posts].flagged[stop];
    for (const [posts, fill] of Object.entries(tiles)) fill(overall[posts], stop, () => `Flags ${count(flagged(posts))} of the ${count(overall[posts].n)} ${posts} posts`);
    precisionTile(precision, stop, () => `${count(flagged("harmful"))} of the ${count(flagged("harmful") + flagged("harmless"))} flagged posts are harmful`);
    slider.ariaValueText = stops[stop] ?? "beyond every score";
    field.placeholder = stops[stop] ? "" : "flag nothing";
    sides.replaceChildren(...Object.keys(SIDES).flatMap((posts) => {
      const shown = groups.filter((group) => group.column === column.value && group.posts === posts);
      return shown.length ? [groupTable(posts, shown, stop)] : [];
    }));
  }
  aim();
}
