import { json } from "node:stream/consumers";
import workshops from "./workshops.json" with { type: "json" };

async function route(request) {
  const { pathname, searchParams } = new URL(request.url, "http://localhost");
  if (pathname === "/workshops") {
    const query = (searchParams.get("q") ?? "").toLowerCase();
    return [200, workshops.filter(({ title, craft }) => `${title} ${craft}`.toLowerCase().includes(query))];
  }
  if (pathname === "/bookings" && request.method === "POST") {
    await json(request);
    return [201, { reference: crypto.randomUUID().slice(0, 8).toUpperCase(), bookedAt: Date.now() }];
  }
  const workshop = workshops.find(({ slug }) => pathname === `/workshops/${slug}`);
  return workshop ? [200, workshop] : [404, { error: "No such workshop" }];
}

export async function api(request, response) {
  const [status, body] = await route(request).catch((error) => [500, { error: error.message }]);
  response.writeHead(status, { "Content-Type": "application/json" }).end(JSON.stringify(body));
}
