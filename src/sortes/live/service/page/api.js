// Lists the endpoints of openapi.json, each with an example and the meaning of its fields.

import { $, copyable, el } from "./dom.js";
import { curl, request } from "./requests.js";

const api = await request("GET", "openapi.json");

function resolved(schema) {
  const reference = schema?.$ref ?? schema?.allOf?.[0].$ref;
  return reference ? api.components.schemas[reference.split("/").at(-1)] : schema;
}

const schemaOf = (part) => resolved(part?.content?.["application/json"]?.schema);
const withCode = (text) => text.split("`").map((part, i) => (i % 2 ? el("code", part) : part));

function typeOf(schema) {
  if (schema.anyOf) return schema.anyOf.filter(({ type }) => type !== "null").map(typeOf).join(" | ");
  if (schema.enum) return schema.enum.map((value) => `"${value}"`).join(" | ");
  if (schema.items) return `[${typeOf(schema.items)}]`;
  return resolved(schema).type ?? "any";
}

const field = (name, type, description) =>
  el("div", el("dt", el("code", name), " ", el("small", type)), el("dd", description));

// The fields of a list's items follow the list, as `arms[].mean`.
const fieldsOf = (schema, prefix = "") =>
  Object.entries(schema?.properties ?? {}).flatMap(([name, property]) => [
    field(prefix + name, typeOf(property) + (schema.required?.includes(name) ? "" : ", optional"), property.description),
    ...fieldsOf(resolved(property.items), `${prefix}${name}[].`),
  ]);

function article(method, path, { description, parameters = [], requestBody, responses, security }) {
  const [takes, gives] = [schemaOf(requestBody), fieldsOf(schemaOf(responses[200] ?? responses[201]))];
  const example = path.slice(1).replace(/\{(\w+)\}/g, (_, name) => parameters.find((p) => p.name === name).schema.examples[0]);
  const inputs = [...parameters.map((p) => field(p.name, `in the ${p.in}${p.required ? "" : ", optional"}`, p.description)), ...fieldsOf(takes)];
  return el("article.card",
    el("h3", el("span.badge.new", method), " ", path),
    el("p", description),
    copyable(curl(method, example, takes?.examples[0], !security && "SORTES_TOKEN")),
    inputs.length > 0 && el("dl.fields", inputs),
    gives.length > 0 && el("details", el("summary", "What it answers"), el("dl.fields", gives)));
}

const operations = Object.entries(api.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, operation]) => [method.toUpperCase(), path, operation]));

$("main").append(...api.info.description.split("\n\n").map((paragraph) => el("p", withCode(paragraph))));
for (const [tag, tagged] of Map.groupBy(operations, ([, , { tags }]) => tags[0])) {
  $("main").append(el("h2", tag), ...tagged.map((operation) => article(...operation)));
}
