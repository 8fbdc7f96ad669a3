export const KIT_PRICE = 8;
const GROUP_SIZE = 3;
const GROUP_DISCOUNT = 0.1;

export const money = (amount) => `£${amount.toFixed(2)}`;

export function quote({ price, guests, kit }) {
  const places = price * guests;
  const kits = kit ? KIT_PRICE * guests : 0;
  const discount = guests >= GROUP_SIZE ? places * GROUP_DISCOUNT : 0;
  return { places, kits, discount, total: places + kits - discount };
}
