"use strict";

const all = (selector) => [...document.querySelectorAll(selector)];
const notice = document.getElementById("error");
let isSaving = false;

// A form is sent from here, so that what was typed stays on the page if it is refused.
document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  event.preventDefault();
  if (isSaving) return;
  isSaving = true;
  const body = new URLSearchParams(new FormData(form, event.submitter));
  const answer = await fetch(form.action, { method: "POST", body })
    .then((response) => response.json())
    .catch(() => ({ error: "Not saved. Is `grader review` still running, at this address?" }));
  if (!answer.error) return answer.next ? location.assign(answer.next) : location.reload();
  if (answer.seen) form.elements.seen.value = answer.seen;
  notice.textContent = answer.error;
  notice.hidden = isSaving = false;
});

addEventListener("pageshow", (event) => event.persisted && location.reload());

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-points]")) {
    const sum = all("[data-points]:checked").reduce((sum, box) => sum + +box.dataset.points, 0);
    target.form.elements.score.value = +sum.toFixed(6);
  } else if (target.matches("[data-shows]")) {
    for (const option of target.options) document.getElementById(option.value).hidden = !option.selected;
  }
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.comment) {
    const box = button.form.elements.reason;
    if (!box.value.includes(button.dataset.comment)) box.value = `${box.value}\n${button.dataset.comment}`.trim();
    button.blur(); // so that Enter saves
  } else if (button?.dataset.names) {
    document.cookie = `names=${button.dataset.names}; path=${document.body.dataset.root}; samesite=strict`;
    location.reload();
  }
});

document.addEventListener("keydown", (event) => {
  const { target, key, shiftKey } = event;
  if (event.altKey || event.ctrlKey || event.metaKey || event.isComposing) return;
  if (key === "Escape") return target.blur();
  // By the key's place, since some layouts need Shift for a digit.
  const digit = event.code.match(/^Digit(\d)$/)?.[1];
  const pressed = digit && key !== "/" ? (shiftKey ? "Shift+" : "") + digit : key;
  const control = all("[data-key]").find((each) => each.dataset.key === pressed);
  const isTyping = target.matches("textarea, select, input:not([type=checkbox], [type=radio])");
  const isInMark = target.matches("#mark [name=score]");
  if (key === "Enter") {
    if (shiftKey || target.matches("a, button, [type=search]")) return;
  } else if (isTyping && !(isInMark && !/^[\d.,]$/.test(key))) return;
  if (!control) return;
  event.preventDefault();
  // A held key must not decide for the students who follow.
  if (event.repeat || isSaving) return;
  if (control.matches("textarea, input:not([type=checkbox])")) control.focus();
  else control.click();
  if (control.name === "score") control.select();
});
