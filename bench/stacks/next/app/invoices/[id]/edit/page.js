import { notFound } from "next/navigation";
import InvoiceForm from "../../../../components/InvoiceForm";
import { customers, findInvoice } from "../../../../lib/db";

export default async function EditInvoice({ params }) {
  const invoice = findInvoice((await params).id);
  if (!invoice) notFound();
  return (
    <>
      <h1>Edit INV-{invoice.number}</h1>
      <InvoiceForm invoice={invoice} customers={customers} />
    </>
  );
}
