// Lists the endpoints of openapi.json, with what each takes and gives.

const api = await (await fetch(new URL("openapi.json", location.origin + location.pathname))).json();

function spelled(schema) {
  if (schema.$ref) return spelled(api.components.schemas[schema.$ref.split("/").at(-1)]);
  if (schema.anyOf) return schema.anyOf.filter(({ type }) => type !== "null").map(spelled).join(" | ");
  if (schema.enum) return schema.enum.map((value) => `"${value}"`).join(" | ");
  if (schema.items) return `[${spelled(schema.items)}]`;
  if (!schema.properties) return schema.type ?? "any";
  const fields = Object.entries(schema.properties).map(
    ([name, field]) => `${name}${schema.required?.includes(name) ? "" : "?"}: ${spelled(field)}`,
  );
  return `{${fields.join(", ")}}`;
}

const add = (parent, tag, textContent) =>
  parent.appendChild(Object.assign(document.createElement(tag), { textContent }));

for (const [path, methods] of Object.entries(api.paths)) {
  for (const [method, { description, parameters = [], requestBody, responses }] of Object.entries(methods)) {
    const article = add(document.body, "article", "");
    add(article, "h2", `${method.toUpperCase()} ${path}`);
    add(article, "p", description);
    for (const header of parameters.filter((parameter) => parameter.in === "header")) {
      add(article, "p", `Header ${header.name}: ${header.description}`);
    }
    for (const [verb, part] of [["Takes", requestBody], ["Gives", responses[200] ?? responses[201]]]) {
      const schema = part?.content?.["application/json"]?.schema;
      if (schema?.$ref) add(add(article, "p", `${verb} `), "code", spelled(schema));
    }
  }
}
