export const CATEGORIES = ["Coffee", "Tea", "Equipment"];
export const CASE_SIZE = 12;
const LOW_STOCK = 5;

export const money = (amount) => `$${amount.toFixed(2)}`;
export const isLow = (product) => product.tracked && product.stock <= LOW_STOCK;
export const worth = (products) => products.reduce((sum, { price, stock }) => sum + price * stock, 0);

export const ORDERS = {
  Name: (a, b) => a.name.localeCompare(b.name),
  Price: (a, b) => b.price - a.price,
  Stock: (a, b) => a.stock - b.stock,
};

export async function request(method, path, body) {
  const response = await fetch(`/api${path}`, {
    method,
    headers: { "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
  });
  const data = await response.json();
  if (!response.ok) throw new Error(data.error);
  return data;
}
