import { json } from "node:stream/consumers";
import seed from "./seed.json" with { type: "json" };

const products = new Map(seed.map((product) => [product.id, product]));
const activity = [];

function record(text) {
  activity.unshift({ id: crypto.randomUUID(), at: new Date().toISOString(), text });
}

function save(id, fields, verb) {
  const twin = products.values().find((other) => other.name.toLowerCase() === fields.name.toLowerCase());
  if (twin && twin.id !== id) return [409, { error: "A product with this name exists" }];
  const product = { ...fields, id };
  products.set(id, product);
  record(`${verb} ${product.name}`);
  return [200, product];
}

async function route(request) {
  const [, collection, id, action] = request.url.split("/");
  if (collection === "activity") return [200, activity.slice(0, 8)];
  if (request.method === "GET") return [200, [...products.values()]];
  if (!id) return save(crypto.randomUUID().slice(0, 8), await json(request), "Added");
  const product = products.get(id);
  if (!product) return [404, { error: "That product no longer exists" }];
  if (request.method === "PUT") return save(id, await json(request), "Edited");
  if (action === "restock") {
    const { amount } = await json(request);
    product.stock += amount;
    record(`Received ${amount} of ${product.name}`);
    return [200, product];
  }
  products.delete(id);
  record(`Removed ${product.name}`);
  return [200, product];
}

export async function api(request, response) {
  const [status, body] = await route(request).catch((error) => [500, { error: error.message }]);
  response.writeHead(status, { "Content-Type": "application/json" }).end(JSON.stringify(body));
}
