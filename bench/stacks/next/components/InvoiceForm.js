"use client";

import Link from "next/link";
import { useActionState } from "react";
import { saveInvoice } from "../app/actions";

function Field({ as: Input = "input", name, label, state, ...props }) {
  const error = state.errors[name];
  const value = state.values[name];
  return (
    <div className="row">
      <label htmlFor={name}>{label}</label>
      <Input key={value} id={name} name={name} defaultValue={value} aria-invalid={Boolean(error)} {...props} />
      {error && <span role="alert" className="error">{error}</span>}
    </div>
  );
}

export default function InvoiceForm({ invoice, customers }) {
  const save = saveInvoice.bind(null, invoice.id ?? null);
  const [state, action, pending] = useActionState(save, { values: invoice, errors: {} });
  return (
    <form action={action} noValidate>
      <Field as="select" name="customer" label="Customer" state={state}>
        <option value="">Choose…</option>
        {customers.map((name) => <option key={name}>{name}</option>)}
      </Field>
      <Field name="work" label="Work done" state={state} />
      <Field name="hours" label="Hours" type="number" step="0.5" state={state} />
      <Field name="rate" label="Hourly rate" type="number" state={state} />
      <Field name="due" label="Due date" type="date" state={state} />
      <label>
        <input type="checkbox" name="taxable" defaultChecked={state.values.taxable} /> Charge VAT
      </label>
      <div className="row">
        <button disabled={pending}>{pending ? "Saving…" : "Save invoice"}</button>
        <Link href={invoice.id ? `/invoices/${invoice.id}` : "/"}>Cancel</Link>
      </div>
    </form>
  );
}
