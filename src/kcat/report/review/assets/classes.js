// Giving a class: a button and a digit for each of the first ones, and a box to find or add any.

const DIGITS = "1234567890";

/** Calls `choose` with the label. */
function classPicker(choose) {
  const MOST = 30; // buttons
  let [choices, marked] = [[], 0];
  const list = el("div.choices", { id: "choices" });
  const box = el("input", {
    type: "text",
    placeholder: "Another or a new class",
    ariaLabel: "Another or a new class",
    maxLength: content.longestLabel,
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: false,
    enterKeyHint: "done",
    oninput() {
      marked = 0;
      draw();
    },
    onkeydown: key,
  });
  const node = el("div.picker", {}, el("label.box", {}, el("kbd", {}, "C"), box), list);

  /** The classes that start with the text, the text as a new class, and those that hold it. */
  function matches(text) {
    const lower = text.toLowerCase();
    // As in kcat's tables, case tells apart only names of one or two letters.
    const isSame = (label) => label === text || (text.length > 2 && label.toLowerCase() === lower);
    const place = (label) => (isSame(label) ? null : label.toLowerCase().indexOf(lower));
    const same = queue.classes.filter(isSame);
    const longer = queue.classes.filter((label) => place(label) === 0).slice(0, MOST - 1);
    const holding = queue.classes.filter((label) => place(label) > 0);
    return [...same, ...longer, ...(same.length ? [] : [text]), ...holding].slice(0, MOST);
  }

  function draw() {
    const text = box.value.trim().replace(/\s+/g, " ");
    choices = text ? matches(text) : queue.classes.slice(0, MOST);
    const buttons = choices.map((label, at) => {
      const isNew = !queue.classes.includes(label);
      const key = text ? at === marked && "Enter" : DIGITS[at];
      return el(
        `button.choice${text && at === marked ? ".marked" : ""}`,
        { title: label, onclick: () => pick(label) },
        key && el("kbd", {}, key),
        isNew && el("small", {}, "New:"),
        el("span.name", {}, label),
      );
    });
    const rest = !text && queue.classes.length - choices.length;
    list.replaceChildren(...buttons, ...(rest ? [el("small", {}, `and ${rest} more`)] : []));
  }

  function close() {
    box.value = "";
    box.blur();
    draw();
  }

  function pick(label) {
    close();
    choose(label);
  }

  function key(event) {
    if (event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") close();
    else if (event.key === "Enter" && box.value.trim()) pick(choices[marked]);
    else if (step && choices.length) {
      marked = (marked + step + choices.length) % choices.length;
      draw();
    } else return;
    event.preventDefault();
  }

  return { node, draw, open: () => box.focus() };
}
