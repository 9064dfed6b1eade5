// Requests to the service, and the same as commands to copy.

const TIMEOUT_SECONDS = 20;

// Relative to the page, for a proxy's prefix; and without a password, which fetch would refuse.
const urlOf = (path) => new URL(path, location.origin + location.pathname).href;

export const pathOf = (name) => `experiments/${encodeURIComponent(name)}`;

// Gives the answer's JSON. An error has a sentence for the reader, and the status if there is one.
export async function request(method, path, body) {
  const signal = AbortSignal.timeout(1000 * TIMEOUT_SECONDS);
  let answer, json;
  try {
    answer = await fetch(urlOf(path), { method, signal, cache: "no-store", body: JSON.stringify(body) });
    json = await answer.json();
  } catch {
    throw new Error("The server is not answering.");
  }
  if (answer.ok) return json;
  const cause = String(json.detail ?? answer.statusText);
  const sentence = cause.charAt(0).toUpperCase() + cause.slice(1) + (cause.endsWith("?") ? "" : ".");
  throw Object.assign(new Error(sentence), { status: answer.status });
}

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

// `token` names the variable that holds the token, if one is needed.
export function curl(method, path, body, token) {
  const lines = [`curl ${method === "GET" ? "" : `-X ${method} `}${quoted(urlOf(path))}`];
  if (token) lines.push(`-H "Authorization: Bearer $${token}"`);
  if (body) lines.push(`-d ${quoted(JSON.stringify(body))}`);
  return lines.join(" \\\n  ");
}
