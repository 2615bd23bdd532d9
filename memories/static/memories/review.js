// The review queue by keyboard, without reloads. Its forms also work as they are.
"use strict";
if (document.getElementById("queue")) {
  const queue = document.getElementById("queue");
  const bulk = document.getElementById("bulk");
  const total = queue.children.length;
  const decisions = []; // For each, the ids of the cards that it settled.
  const editLinks = {}; // They hold the place in the queue, which a card drawn again lacks.
  let current = null;
  let sending = Promise.resolve(); // One at a time, so that answers come back in order.

  const open = () => [...queue.querySelectorAll(".card:not(.pending)")];
  const selected = () => [...queue.querySelectorAll("[form=bulk]:checked")];

  function point(card, scroll = true) {
    current?.classList.remove("current");
    current = card;
    card?.classList.add("current");
    if (card && scroll) {
      card.focus({ preventScroll: true });
      reveal();
    }
  }

  function reveal() {
    const box = current?.getBoundingClientRect();
    if (box && (box.top < 60 || box.bottom > innerHeight)) current.scrollIntoView({ block: "start" });
  }

  function inSight(card) {
    const box = card.getBoundingClientRect();
    return box.bottom > 100 && box.top < innerHeight - 100;
  }

  function neighbour(step) {
    const cards = step > 0 ? [...queue.children] : [...queue.children].reverse();
    return cards.slice(cards.indexOf(current) + 1).find((card) => card.matches(".card:not(.pending)"));
  }

  function toast(text) {
    const notice = Object.assign(document.createElement("p"), { className: "notice warning", textContent: text });
    notice.addEventListener("click", () => notice.remove());
    setTimeout(() => notice.remove(), 20_000);
    document.getElementById("toasts").append(notice);
  }

  function tally() {
    const left = queue.querySelectorAll(".card").length;
    document.querySelector(".tally progress").value = total - left;
    document.querySelector(".tally output").value = total - left;
    document.getElementById("cleared").hidden = left > 0;
    document.dispatchEvent(new Event("change"));
  }

  function showCounts(waiting, tabs) {
    document.getElementById("count-review_queue").textContent = waiting || "";
    for (const [key, count] of Object.entries(tabs)) document.querySelector(`[data-tab=${key}]`).textContent = count;
    const left = tabs[queue.dataset.shown] ? "more" : waiting ? "others" : "none";
    document.querySelectorAll("[data-when]").forEach((part) => (part.hidden = part.dataset.when !== left));
  }

  function redraw(id, html) {
    const old = document.getElementById(`m-${id}`);
    editLinks[id] ??= old.querySelector("[data-key=e]")?.href;
    const note = old.querySelector("[name=note]")?.value ?? "";
    old.outerHTML = html;
    const card = document.getElementById(`m-${id}`);
    card?.querySelectorAll("[name=note]").forEach((input) => (input.value = note));
    card?.querySelectorAll("[data-key=e]").forEach((link) => (link.href = editLinks[id]));
    return card;
  }

  async function send(form, body, cards) {
    try {
      const headers = { Accept: "application/json" };
      const answer = await fetch(form.action, { method: "POST", body, headers, redirect: "error" });
      const { cards: drawn, warnings, waiting, tabs } = await answer.json();
      const fresh = Object.entries(drawn).map(([id, html]) => redraw(id, html));
      const settled = fresh.filter((card) => card?.matches(".decided"));
      if (settled.length) decisions.push(settled.map((card) => card.id));
      if (settled.length && form === bulk) bulk.elements.note.value = "";
      if (body.get("status") === "proposed" && fresh[0]) point(fresh[0]);
      showCounts(waiting, tabs);
      warnings.forEach(toast);
    } catch {
      toast(queue.dataset.failed);
    }
    for (const card of cards) Object.assign(card, { inert: false }).classList.remove("pending");
    tally();
    // A card that came back changed must be chosen again before a key acts on it.
    if (!current?.isConnected) point(null);
    reveal();
  }

  function decide(form, body) {
    const cards = body.getAll("item").map((item) => document.getElementById(`m-${item.split(":")[0]}`));
    if (cards.some((card) => card.inert)) return;
    for (const card of cards) {
      if (form === bulk) body.set(`note-${card.id.slice(2)}`, card.querySelector("[name=note]").value);
      Object.assign(card, { inert: true }).classList.add("pending");
      card.querySelectorAll(":checked").forEach((box) => (box.checked = false));
    }
    if (!current || cards.includes(current)) point(neighbour(1) ?? neighbour(-1));
    body.set("project", new URLSearchParams(location.search).get("project") ?? "");
    sending = sending.then(() => send(form, body, cards));
  }

  async function undo() {
    await sending;
    const ids = decisions.pop() ?? [];
    const forms = ids.map((id) => queue.querySelector(`.decided#${id} form`)).filter(Boolean);
    if (!forms.length) return toast(queue.dataset.final);
    if (ids.some((id) => queue.querySelector(`.decided#${id}:not(:has(form))`))) toast(queue.dataset.partly);
    const body = new FormData(forms[0], forms[0].querySelector("button"));
    forms.slice(1).forEach((form) => body.append("item", form.querySelector("[name=item]").value));
    decide(forms[0], body);
  }

  function press(key) {
    const scope = selected().length && "ardn".includes(key) ? bulk : key === "?" ? document : current;
    if (scope === current && current && !inSight(current)) {
      reveal(); // Scrolled away from: show it, rather than review it unseen.
      return true;
    }
    const control = scope?.querySelector(`[data-key="${CSS.escape(key)}"]`);
    if (key === "n") control?.focus();
    else control?.click();
    return Boolean(control);
  }

  document.addEventListener("submit", (event) => {
    if (event.target === bulk || queue.contains(event.target)) {
      event.preventDefault();
      decide(event.target, new FormData(event.target, event.submitter));
    }
  });

  document.addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (document.querySelector(":popover-open") && key !== "?") return;
    if (event.target.matches("[type=text]")) {
      if (key === "enter" || key === "escape") event.target.blur();
    } else if (key === "j" || key === "k") {
      point(neighbour(key === "j" ? 1 : -1) ?? current);
    } else if (event.repeat || key.length > 1) {
      // A key that is held down must not review what nobody has read.
    } else if (key === "u" && bulk) {
      undo();
    } else if (press(key)) {
      event.preventDefault();
    }
  });

  // The second click of a double one would land on whichever card has moved up.
  queue.addEventListener("click", (event) => {
    if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
  });

  for (const name of ["click", "focusin"]) {
    queue.addEventListener(name, ({ target }) => {
      const card = target.closest(".card:not(.pending)");
      if (card) point(card, false);
    });
  }

  const resumed = queue.querySelector(".resumed");
  point(resumed ?? open()[0], Boolean(resumed));
}
