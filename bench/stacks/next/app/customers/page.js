import Link from "next/link";
import { customers, listInvoices } from "../../lib/db";
import { money, sum } from "../../lib/money";

export const metadata = { title: "Customers" };

export default async function Customers() {
  const invoices = await listInvoices();
  const balance = (name, status) => sum(invoices.filter((i) => i.customer === name && i.status === status));
  return (
    <>
      <h1>Customers</h1>
      <table>
        <thead>
          <tr><th>Name</th><th>Outstanding</th><th>Received</th></tr>
        </thead>
        <tbody>
          {customers.map((name) => (
            <tr key={name}>
              <td><Link href={`/?q=${encodeURIComponent(name)}`}>{name}</Link></td>
              <td>{money(balance(name, "sent"))}</td>
              <td>{money(balance(name, "paid"))}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </>
  );
}
