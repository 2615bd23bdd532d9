// Conveniences for every page. Each page works without them.
"use strict";
{
  const all = (selector) => [...document.querySelectorAll(selector)];

  function countSelection() {
    const boxes = all("[form=bulk]");
    const count = boxes.filter((box) => box.checked).length;
    all("#bulk output").forEach((output) => (output.value = count));
    all("[data-select-all]").forEach((box) => (box.checked = count > 0 && count === boxes.length));
  }

  async function preview(details) {
    const target = details.querySelector(".prose");
    try {
      const body = new FormData(details.closest("form"));
      const answer = await fetch(details.dataset.preview, { method: "POST", body, redirect: "error" });
      if (!answer.ok) throw new Error(answer.statusText);
      target.innerHTML = await answer.text();
    } catch {
      target.textContent = details.dataset.failed;
    }
  }

  async function copy(button) {
    const source = document.getElementById(button.dataset.copy);
    getSelection().selectAllChildren(source); // Over plain HTTP there is no clipboard to write to.
    if (!navigator.clipboard) return;
    await navigator.clipboard.writeText(source.textContent);
    button.lastChild.textContent = button.dataset.done;
  }

  document.addEventListener("change", ({ target }) => {
    if (target.matches?.("[data-select-all]")) {
      all("[form=bulk]").forEach((box) => (box.checked = target.checked));
    }
    countSelection();
  });
  addEventListener("pageshow", countSelection);

  document.addEventListener("click", ({ target }) => {
    all(".menu[open]").forEach((menu) => (menu.open = menu.contains(target)));
    if (target.closest("[data-copy]")) copy(target.closest("[data-copy]"));
  });

  document.addEventListener("keydown", (event) => {
    const search = document.getElementById("searchbar");
    if (event.key === "Escape") all(".menu[open]").forEach((menu) => (menu.open = false));
    if (event.key === "/" && search && !event.target.matches("input, textarea, select")) {
      event.preventDefault();
      search.focus();
      search.select();
    }
  });

  document.addEventListener("submit", (event) => {
    const { dataset } = event.target;
    if (dataset.confirm && !confirm(dataset.confirm)) event.preventDefault();
    if (dataset.guard) dataset.guard = "";
  });

  // On the window, so that it comes after the scripts that send a form themselves.
  let sentAt = -Infinity;
  addEventListener("submit", (event) => {
    if (event.defaultPrevented || event.target.method !== "post") return;
    // The answer to a second click would replace the first, which may show a token once.
    if (event.timeStamp - sentAt < 3000) return event.preventDefault();
    sentAt = event.timeStamp;
    if (account) keepTyped(event.target);
  });

  // What was typed stays in this tab until the next page, in case that one asks for a login.
  const account = document.querySelector(".account")?.textContent;
  const typedIn = (form) => [...form.querySelectorAll("textarea, select, [type=text], [name=revision], [name=code]")];
  const identity = (form) => `${form.action} ${form.querySelector("[name=item]")?.value}`;

  function keepTyped(form) {
    if (!form.querySelector("textarea") && !form.elements.note?.value) return;
    const fields = Object.fromEntries(typedIn(form).map((field) => [field.name, field.value]));
    sessionStorage.typed = JSON.stringify({ account, form: identity(form), fields });
  }

  function restoreTyped() {
    const typed = JSON.parse(sessionStorage.typed);
    if (!account) return (sessionStorage.typed = JSON.stringify({ ...typed, interrupted: true }));
    const isOurs = typed.interrupted && typed.account === account;
    const form = all("form").find((each) => identity(each) === typed.form && each.querySelector("textarea, [name=note]"));
    if (form || !isOurs) sessionStorage.removeItem("typed");
    if (!(form && isOurs)) return;
    typedIn(form).forEach((field) => (field.value = typed.fields[field.name] ?? field.value));
    if ("guard" in form.dataset) form.dataset.guard = "changed";
    const list = document.querySelector(".messagelist");
    list.append(Object.assign(document.createElement("li"), { className: "notice warning", textContent: list.dataset.restored }));
  }
  if (sessionStorage.typed) restoreTyped();

  for (const form of all("[data-guard]")) {
    form.addEventListener("input", () => (form.dataset.guard = "changed"));
    addEventListener("beforeunload", (event) => {
      if (form.dataset.guard) event.preventDefault();
    });
  }

  for (const details of all("[data-preview]")) {
    let timer;
    const soon = (delay) => {
      clearTimeout(timer);
      if (details.open) timer = setTimeout(preview, delay, details);
    };
    details.addEventListener("toggle", () => soon(0));
    details.closest("form").elements.content.addEventListener("input", () => soon(400));
  }
}
