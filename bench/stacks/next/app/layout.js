import Link from "next/link";
import { connection } from "next/server";
import "./globals.css";

export const metadata = { title: { default: "Ledgerline", template: "%s | Ledgerline" } };

export default async function RootLayout({ children }) {
  await connection();
  return (
    <html lang="en">
      <body>
        <nav aria-label="Main">
          <Link href="/">Invoices</Link>
          <Link href="/customers">Customers</Link>
          <Link href="/invoices/new">New invoice</Link>
        </nav>
        <main>{children}</main>
        <footer>Figures as of {new Date().toLocaleTimeString("en-GB")}</footer>
      </body>
    </html>
  );
}
