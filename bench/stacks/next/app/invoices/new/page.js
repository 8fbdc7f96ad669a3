import InvoiceForm from "../../../components/InvoiceForm";
import { customers } from "../../../lib/db";

export const metadata = { title: "New invoice" };

const BLANK = { customer: "", work: "", hours: 1, rate: 80, due: "", taxable: true };

export default function NewInvoice() {
  return (
    <>
      <h1>New invoice</h1>
      <InvoiceForm invoice={BLANK} customers={customers} />
    </>
  );
}
