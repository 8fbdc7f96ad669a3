import Form from "next/form";
import Link from "next/link";
import { listInvoices } from "../lib/db";
import { money, sum, totals } from "../lib/money";

const FILTERS = { All: "", Drafts: "draft", Sent: "sent", Paid: "paid" };

export default async function Invoices({ searchParams }) {
  const { status = "", q = "" } = await searchParams;
  const invoices = await listInvoices({ status, query: q });
  return (
    <>
      <h1>Invoices</h1>
      <nav aria-label="Status">
        {Object.entries(FILTERS).map(([label, value]) => (
          <Link key={label} href={{ query: { status: value, q } }} aria-current={value === status && "page"}>
            {label}
          </Link>
        ))}
      </nav>
      <Form action="/" className="row">
        <input type="hidden" name="status" value={status} />
        <input type="search" name="q" aria-label="Search invoices" defaultValue={q} />
        <button>Search</button>
      </Form>
      {invoices.length === 0 ? (
        <p>No invoices match.</p>
      ) : (
        <table>
          <thead>
            <tr><th>Invoice</th><th>Customer</th><th>Work</th><th>Status</th><th>Amount</th></tr>
          </thead>
          <tbody>
            {invoices.map((invoice) => (
              <tr key={invoice.id}>
                <td><Link href={`/invoices/${invoice.id}`}>INV-{invoice.number}</Link></td>
                <td>{invoice.customer}</td>
                <td>{invoice.work}</td>
                <td>{invoice.status}</td>
                <td>{money(totals(invoice).gross)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
      <p>{`${invoices.length} ${invoices.length === 1 ? "invoice" : "invoices"}, ${money(sum(invoices))}`}</p>
    </>
  );
}
