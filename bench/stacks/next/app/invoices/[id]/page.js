import Link from "next/link";
import { notFound } from "next/navigation";
import DeleteButton from "../../../components/DeleteButton";
import { findInvoice } from "../../../lib/db";
import { money, totals } from "../../../lib/money";
import { deleteInvoice, setStatus } from "../../actions";

const NEXT_STEP = {
  draft: { label: "Mark as sent", status: "sent" },
  sent: { label: "Mark as paid", status: "paid" },
  paid: { label: "Reopen", status: "sent" },
};

export default async function Invoice({ params }) {
  const { id } = await params;
  const invoice = findInvoice(id);
  if (!invoice) notFound();
  const { net, tax, gross } = totals(invoice);
  const next = NEXT_STEP[invoice.status];
  return (
    <>
      <h1>INV-{invoice.number}: {invoice.work}</h1>
      <dl>
        <dt>Customer</dt><dd>{invoice.customer}</dd>
        <dt>Status</dt><dd>{invoice.status}</dd>
        <dt>Due</dt><dd>{invoice.due}</dd>
        <dt>Net</dt><dd>{money(net)} for {invoice.hours} h</dd>
        <dt>VAT</dt><dd>{invoice.taxable ? money(tax) : "Exempt"}</dd>
        <dt>Total</dt><dd>{money(gross)}</dd>
        <dt>Reference</dt><dd>{id}</dd>
      </dl>
      {invoice.updatedAt && <p>Last changed {invoice.updatedAt}</p>}
      <div className="row">
        <form action={setStatus.bind(null, id, next.status)}>
          <button>{next.label}</button>
        </form>
        {invoice.status !== "paid" && <Link href={`/invoices/${id}/edit`}>Edit</Link>}
        {invoice.status === "draft" && <DeleteButton action={deleteInvoice.bind(null, id)} />}
      </div>
    </>
  );
}
