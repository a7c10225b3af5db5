// Building blocks. Children that are strings become text nodes, so no name is ever read as markup.

const content = JSON.parse(document.getElementById("content").textContent);

/** `el("td.number", {title, onclick, vars: {share: 0.5}}, ...children)`; `vars` go to the CSS. */
function el(selector, { vars = {}, ...properties } = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = Object.assign(document.createElement(tag), properties);
  if (classes.length) node.classList.add(...classes);
  for (const [name, value] of Object.entries(vars)) node.style.setProperty(`--${name}`, value);
  for (const child of children.flat(Infinity)) if (child || child === 0) node.append(child);
  return node;
}

const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const clamp = (value, least, most) => Math.max(least, Math.min(value, most));

function clock(seconds, digits = 0) {
  const rounded = Number(seconds.toFixed(digits));
  const minutes = Math.floor(rounded / 60);
  const rest = (rounded % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0");
  if (minutes < 60) return `${minutes}:${rest}`;
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${rest}`;
}

/** A titled part of a section, with a line on how to read it and any controls. */
function part(title, help, controls, ...body) {
  const text = el("div", {}, el("h3", {}, title), el("p.help", {}, help));
  const top = el("div.top", {}, text, el("div.controls", {}, controls));
  return el("div.part", {}, top, body);
}

/** A labelled menu that calls `choose` with the index of the choice. One choice needs no menu. */
function menu(label, names, choose) {
  if (names.length < 2) return null;
  const options = names.map((name) => el("option", {}, name));
  // After Back, a browser would restore the choice without telling the page.
  const properties = { autocomplete: "off", onchange: () => choose(select.selectedIndex) };
  const select = el("select", properties, options);
  return el("label", {}, label, select);
}
