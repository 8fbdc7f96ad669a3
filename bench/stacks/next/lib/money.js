const TAX_RATE = 0.2;
const euros = new Intl.NumberFormat("en-IE", { style: "currency", currency: "EUR" });

export const money = (cents) => euros.format(cents / 100);

export function totals({ hours, rate, taxable }) {
  const net = Math.round(hours * rate * 100);
  const tax = taxable ? Math.round(net * TAX_RATE) : 0;
  return { net, tax, gross: net + tax };
}

export const sum = (invoices) => invoices.reduce((total, invoice) => total + totals(invoice).gross, 0);
