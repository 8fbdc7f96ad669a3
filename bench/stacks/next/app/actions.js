"use server";

import { revalidatePath } from "next/cache";
import { notFound, redirect } from "next/navigation";
import { customers, insertInvoice, removeInvoice, updateInvoice } from "../lib/db";

function validate({ customer, work, hours, rate, due }) {
  const errors = {};
  if (!customers.includes(customer)) errors.customer = "Choose a customer.";
  if (work.length < 3) errors.work = "Describe the work in at least 3 characters.";
  if (work.length > 60) errors.work = "Keep the description to 60 characters.";
  if (hours <= 0) errors.hours = "Hours must be more than zero.";
  if (rate <= 0) errors.rate = "The rate must be more than zero.";
  if (!due) errors.due = "Pick a due date.";
  return errors;
}

export async function saveInvoice(id, _previous, form) {
  const values = {
    customer: form.get("customer"),
    work: form.get("work").trim(),
    hours: Number(form.get("hours")),
    rate: Number(form.get("rate")),
    due: form.get("due"),
    taxable: form.has("taxable"),
  };
  const errors = validate(values);
  if (Object.keys(errors).length > 0) return { values, errors };
  const invoice = id ? updateInvoice(id, values) : insertInvoice(values);
  if (!invoice) notFound();
  revalidatePath("/", "layout");
  redirect(`/invoices/${invoice.id}`);
}

export async function setStatus(id, status) {
  updateInvoice(id, { status });
  revalidatePath("/", "layout");
}

export async function deleteInvoice(id) {
  removeInvoice(id);
  revalidatePath("/", "layout");
  redirect("/");
}
