// Building the page. Whatever comes from the server goes in as text, never as markup.

export const $ = (selector) => document.querySelector(selector);

// An element such as el("p.soft", {title: "x"}, "text"). Children that are null or false are skipped.
export function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("--")) node.style.setProperty(key, value);
    else node.setAttribute(key, value);
  }
  node.append(...present(children));
  return node;
}

const present = (children) => children.flat(2).filter((child) => child != null && child !== false);

// Replaces only the children that differ, so that an update keeps the reader's selection and focus.
export function fill(parent, ...children) {
  const [fresh, focused] = [[...el("div", children).childNodes], document.activeElement.id];
  fresh.forEach((node, i) => {
    const old = parent.childNodes[i];
    if (!old) parent.append(node);
    else if (!old.isEqualNode(node)) old.replaceWith(node);
  });
  while (parent.childNodes.length > fresh.length) parent.lastChild.remove();
  document.getElementById(focused)?.focus({ preventScroll: true });
}

// A command, with a button that copies it.
export const copyable = (text) => el("div.command", el("pre", text), el("button.copy", "Copy"));

addEventListener("click", async ({ target }) => {
  if (!target.matches(".copy")) return;
  // Over plain HTTP there is no clipboard, but the text is then selected for the keyboard.
  getSelection().selectAllChildren(target.previousSibling);
  await navigator.clipboard?.writeText(target.previousSibling.textContent);
  target.textContent = navigator.clipboard ? "Copied" : "Selected";
});

// Sends a dialog's form with `submit(fields)`, and shows in it why the server refused.
export function wireDialog(dialog, submit) {
  const [form, refusal, send] = ["form", ".refusal", ".primary"].map((s) => dialog.querySelector(s));
  dialog.querySelector(".cancel").onclick = () => dialog.close();
  dialog.onclose = () => (refusal.textContent = "");
  form.onsubmit = async (event) => {
    event.preventDefault();
    send.disabled = true;
    try {
      await submit(Object.fromEntries(new FormData(form)));
      dialog.close();
    } catch (error) {
      refusal.textContent = error.message;
    }
    send.disabled = false;
  };
}
