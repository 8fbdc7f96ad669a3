import { connection } from "next/server";
import seed from "./seed.json";

// On globalThis, so that every route's bundle and every hot reload shares one store.
const db = (globalThis.ledger ??= structuredClone(seed));

export const customers = db.customers;

export async function listInvoices({ status, query = "" } = {}) {
  await connection();
  const needle = query.trim().toLowerCase();
  return db.invoices
    .filter((invoice) => !status || invoice.status === status)
    .filter((invoice) => `${invoice.customer} ${invoice.work}`.toLowerCase().includes(needle))
    .toSorted((a, b) => b.number - a.number);
}

export const findInvoice = (id) => db.invoices.find((invoice) => invoice.id === id);

export function insertInvoice(fields) {
  db.lastNumber += 1;
  const invoice = { ...fields, id: crypto.randomUUID(), number: db.lastNumber, status: "draft" };
  db.invoices.push(invoice);
  return invoice;
}

export function updateInvoice(id, fields) {
  const invoice = findInvoice(id);
  return invoice && Object.assign(invoice, fields, { updatedAt: new Date().toISOString() });
}

export function removeInvoice(id) {
  db.invoices = db.invoices.filter((invoice) => invoice.id !== id);
}
